#include "fabric/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

// One for each group of them that hangs together.
void add_unplanned(const Plan& plan, const Fabric& fabric, const Match& match,
                   std::vector<Finding>& findings) {
  std::vector<bool> seen(fabric.nodes.size());
  for (std::uint32_t first = 0; first < seen.size(); ++first) {
    if (seen[first] || match.planned(first) != Match::kNone) continue;
    Finding finding{"extra_node"};
    std::vector<std::string> names;
    std::vector<std::string> places;
    seen[first] = true;
    for (std::vector group{first}; names.size() < group.size();) {
      const std::uint32_t node = group[names.size()];
      names.push_back(printable(fabric.nodes[node].name()));
      finding.ports.push_back({node, 0});
      for (const Port& port : fabric.nodes[node].ports) {
        if (!port.remote || seen[port.remote->node]) continue;
        if (const std::uint32_t planned = match.planned(port.remote->node);
            planned != Match::kNone) {
          places.push_back(plan.name_of({planned, port.remote->port}));
          finding.ports.push_back(*port.remote);
        } else {
          seen[port.remote->node] = true;
          group.push_back(port.remote->node);
        }
      }
    }
    finding.text = fmt::format("{}{} {} not in the plan", some_of(names),
                               places.empty() ? "" : ", at " + some_of(places) + ",",
                               names.size() == 1 ? "is" : "are");
    findings.push_back(std::move(finding));
  }
}

}  // namespace

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 4;
  if (names.size() == 1) return names[0];
  const std::size_t named = std::min(names.size() - 1, kMostNamed - 1);
  return fmt::format(
      "{} and {}", fmt::join(std::span(names).first(named), ", "),
      names.size() <= kMostNamed ? names.back() : fmt::format("{} more", names.size() - named));
}

std::vector<Finding> compare(const Plan& plan, const Fabric& fabric, const Match& match) {
  std::vector<Finding> findings = absent_parts(plan, fabric, match);
  std::ranges::move(wrong_links(plan, fabric, match), std::back_inserter(findings));
  add_unplanned(plan, fabric, match, findings);
  std::ranges::stable_partition(findings,
                                [](const Finding& finding) { return finding.kind != "unknown"; });
  return findings;
}

}  // namespace ibscope::fabric
