#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fabric/plans.hpp"
#include "ibscope/error.hpp"
#include "support/scratch.hpp"

namespace ibscope::fabric {
namespace {

using ::testing::HasSubstr;

constexpr const char* kNetlist = R"(SYSTEM CARD,CARD:wide
NODE SW 4 chip U1
  1 -> A
  2 -12x-> B
SYSTEM CARD:small
NODE SW 2 chip U1
  1 -> A
SYSTEM SHELF
SUBSYSTEM CARD left
  A -> right A
  B -> OUT1
SUBSYSTEM CARD right
  B -> OUT2
TOPSYSTEM Rack
SUBSYSTEM SHELF top
  OUT1 -> P1
  OUT2 -> P2
TOPSYSTEM Cougar
NODE CA 2 chip U1
  1 -> P1
)";
constexpr const char* kRackPlan = "Rack r CFG: top/right=small\n  P1 -> Cougar h P1\n";

std::string fault_of(const std::string& plan, const std::string& netlist) {
  return testing::message_of<InputError>(
      [&] { parse_plan("p.topo", plan, Netlists(parse_netlist("rack.ibnl", netlist))); });
}

TEST(Netlist, BoardsOnBoardsAreWiredThroughAndAModifierChoosesAnother) {
  const Netlists netlists(parse_netlist("rack.ibnl", kNetlist));
  const Assembly rack = assemble(netlists, "Rack", {});
  ASSERT_EQ(rack.links.size(), 1U);
  EXPECT_EQ(rack.chips.at(rack.panel.at("P2").node).path, "top/right/U1");
  EXPECT_EQ(rack.panel.at("P2").port, 2U);
  EXPECT_FALSE(assemble(netlists, "Rack", {{"top/right", "small"}}).panel.contains("P2"));
  EXPECT_EQ(assemble(netlists, "Rack", {{"top/right", "R"}}).chips.size(), 1U) << "R removes it";
}

TEST(Netlist, AFaultHasFileLineAndCause) {
  const struct {
    std::string_view old, with, message;
  } cases[] = {
      {"Rack r", "Our new rack\nRack r", "p.topo:1: expected 'TYPE NAME'"},
      {"Cougar h", "Cougr h",
       "p.topo:2: no netlist has the system type 'Cougr'; did you mean 'Cougar'"},
      {"h P1\n", "h P1\n P1 -> Cougar g P1", "p.topo:3: r P1 is used twice: it leads to h P1 too"},
      {"h P1\n", "h P1\n P2 -> Cougar g P1", "p.topo:3: r has no port 'P2'"},
      {"h P1\n", "h P1\nRack h", "p.topo:3: h is of type Cougar in line 2"},
      {"h P1\n", "h\n", "p.topo:2: expected TYPE NAME PORT"},
      {"  P1 -> C", "  P1 -3x-> C", "p.topo:2: expected one port before an arrow"},
      {"top/right=", "top/rihgt=", "p.topo:1: Rack has no board 'top/rihgt'; did you mean"},
      {"=small", "=tiny", "rack.ibnl:12: there is no SYSTEM 'CARD:tiny'"},
      {"CARD left", "SHELF left", "rack.ibnl:9: 'SHELF' includes itself"},
      {"CARD left", "Rack left", "rack.ibnl:9: 'Rack' includes itself"},
      {"2 -12x-> B", "1 -> B", "rack.ibnl:4: port 1 of top/left/U1 is used twice"},
      {"2 -12x-> B", "5 -> B", "rack.ibnl:4: a port number is at most 4"},
      {"right A", "rite A", "rack.ibnl:10: there is no instance 'rite'"},
      {"NODE SW 2", "NODE 2", "rack.ibnl:6: expected NODE SW|CA"},
  };
  for (const auto& [old, with, message] : cases) {
    EXPECT_THAT(fault_of(replaced(kRackPlan, old, with), replaced(kNetlist, old, with)),
                HasSubstr(message));
  }
}

TEST(Netlist, OneThatGrowsTenfoldAtEachLevelMeetsALimit) {
  std::string netlist = "SYSTEM B0\nNODE SW 2 c U1\n";
  for (int level = 1; level < 12; ++level) {
    netlist += fmt::format("SYSTEM B{}\n", level);
    for (int i = 0; i < 10; ++i) netlist += fmt::format("SUBSYSTEM B{} b{}\n", level - 1, i);
  }
  EXPECT_THAT(fault_of("Rack r", netlist + "TOPSYSTEM Rack\nSUBSYSTEM B11 all"),
              HasSubstr("the limit is"));
}

}  // namespace
}  // namespace ibscope::fabric
