// Matching a fabric to its plan, and naming each difference once.
#include "fabric/findings.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fabric/plans.hpp"

namespace ibscope::fabric {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;

constexpr const char* kTwoDirectors = R"(
MTS14400 west
  L1/P1 -> Cougar h1 P1
  L1/P2 -> Cougar h2 P1
  L2/P1 -> Cougar h3 P1
  L3/P1 -4x-5G-> MTS14400 east L3/P1
  L4/P1 -> MTS14400 east L4/P1
MTS14400 east
  L1/P1 -> Cougar h4 P1
)";

std::vector<std::string> findings_of(const std::string& built,
                                     const std::vector<std::string>& pulled = {}) {
  const Plan plan = plan_from(kTwoDirectors);
  const Fabric fabric = with_parts_pulled(plan_from(built), pulled);
  std::vector<std::string> texts;
  for (const Finding& finding : compare(plan, fabric, match(plan, fabric, "")))
    texts.push_back(fmt::format("{}: {}", finding.kind, finding.text));
  return texts;
}

TEST(Findings, WhatIsPulledIsOne) {
  EXPECT_THAT(findings_of(kTwoDirectors), ElementsAre());
  const std::pair<const char*, const char*> cases[] = {
      {"h2", "missing_system: system h2 is missing, or its cable at west L1/P2"},
      {"east", "missing_system: system east is missing; h4 cannot be seen behind it"},
      {"west/leaf2",
       "missing_board: board leaf2 of system west is missing; h3 cannot be seen behind it"},
      {"east/spine1/U2", "missing_chip: chip spine1/U2 of system east is missing"},
      {"east/L4/P1", "missing_cable: the cable from west L4/P1 to east L4/P1 is missing"},
  };
  for (const auto& [part, text] : cases)
    EXPECT_THAT(findings_of(kTwoDirectors, {part}), ElementsAre(text));
}

TEST(Findings, WhatIsBuiltWrongIsOne) {
  const struct {
    const char *old, *with, *pattern;
  } cases[] = {
      {"-4x-5G->", "->",
       "^slow_link:.* west L3/P1 to east L3/P1 is too slow: it runs at 4xSDR, not 4xDDR"},
      {"L1/P2 ->", "L1/P2 -1x->",
       "^narrow_link:.* west L1/P2 to h2 P1 is too narrow: it runs at 1xSDR"},
      {"L2/P1", "L7/P5",
       "^misplaced_cable:.* from h3 P1 is in west L7/P5, and belongs in west L2/P1"},
      {"h2 P1", "h2 P2", "^misplaced_cable:.* from west L1/P2 is in h2 P2, and belongs in h2 P1"},
      {"h4 P1", "h4 P1\nL9/P9 -> Cougar h1 P2",
       "^extra_cable:.* from h1 P2 to east L9/P9 is not in the plan"},
      {"h4 P1", "h4 P1\nL9/P9 -> Lion new P1",
       "^extra_node:.* new/U1, at east L9/P9, is not in the plan"},
      {"MTS14400 east\n", "MTS14400 east CFG: spine2=R\n",
       "^missing_board: board spine2 of system east"},
  };
  for (const auto& [old, with, pattern] : cases)
    EXPECT_THAT(findings_of(replaced(kTwoDirectors, old, with)),
                ElementsAre(ContainsRegex(pattern)));
}

TEST(Findings, ThreeCablesMixedUpAreOne) {
  std::string built = replaced(kTwoDirectors, "L4/P1 ->", "L1/P2 ->");
  built = replaced(replaced(built, "L2/P1", "L4/P1"), "L1/P2", "L2/P1");
  EXPECT_THAT(findings_of(built),
              ElementsAre("swapped_cables: 3 cables are mixed up: west L1/P2 should lead to h2 P1, "
                          "west L4/P1 to east L4/P1, and west L2/P1 to h3 P1"));
}

TEST(Match, FindsEachNodeWithoutNamesByItsLinks) {
  const Plan plan = plan_from(kTwoDirectors);
  Fabric fabric = with_parts_pulled(plan, {});
  for (Node& node : fabric.nodes) node.description = "some device";
  const Match found = match(plan, fabric, "h1/P1");
  for (std::uint32_t node = 0; node < plan.fabric.nodes.size(); ++node)
    EXPECT_EQ(fabric.nodes.at(found.found(node)).guid, plan.fabric.nodes[node].guid) << node;
}

}  // namespace
}  // namespace ibscope::fabric
