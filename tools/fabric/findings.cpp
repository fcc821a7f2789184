#include "fabric/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

void add_wrong_switches(const Plan& plan, const Fabric& fabric, const Match& match,
                        std::vector<Finding>& findings) {
  for (std::uint32_t node = 0; node < plan.fabric.nodes.size(); ++node) {
    const std::uint32_t found = match.found(node);
    if (found == Match::kNone || can_stand_for(plan.fabric.nodes[node], fabric.nodes[found]))
      continue;
    const Plan::System& system = plan.system_of(node);
    const std::string chip =
        system.assembly->chips.size() == 1 ? "" : "chip " + plan.path_of(node) + " of ";
    findings.push_back(
        {.kind = "wrong_switch",
         .text = printable(fmt::format("{}system {} is a switch of {} ports, and the plan has {}",
                                       chip, system.name, fabric.nodes[found].last_port(),
                                       plan.fabric.nodes[node].last_port())),
         .system = system.name,
         .board = plan.board_of(node),
         .ports = {{found, 0}}});
  }
}

// One for each group of them that hangs together. A group whose links to the rest are not shown
// may be any of the planned nodes that are not found.
void add_unplanned(const Plan& plan, const Fabric& fabric, const Match& match,
                   std::vector<Finding>& findings) {
  const bool is_any_absent =
      std::ranges::any_of(findings, [](const Finding& finding) { return !finding.absent.empty(); });
  Finding unplaced{"unknown"};
  std::vector<std::string> unplaced_names;
  std::vector<bool> seen(fabric.nodes.size());
  for (std::uint32_t first = 0; first < seen.size(); ++first) {
    if (seen[first] || match.planned(first) != Match::kNone) continue;
    Finding finding{"extra_node"};
    std::vector<std::string> names;
    std::vector<std::string> places;
    bool is_all_shown = true;
    seen[first] = true;
    for (std::vector group{first}; names.size() < group.size();) {
      const std::uint32_t node = group[names.size()];
      names.push_back(printable(fabric.nodes[node].name()));
      finding.ports.push_back({node, 0});
      is_all_shown &= shows_all_links(fabric, node);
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
    if (is_any_absent && places.empty() && !is_all_shown) {
      std::ranges::move(names, std::back_inserter(unplaced_names));
      std::ranges::copy(finding.ports, std::back_inserter(unplaced.ports));
      continue;
    }
    finding.text = fmt::format("{}{} {} not in the plan", some_of(names),
                               places.empty() ? "" : ", at " + some_of(places) + ",",
                               names.size() == 1 ? "is" : "are");
    findings.push_back(std::move(finding));
  }
  if (unplaced_names.empty()) return;
  unplaced.text = "the trace does not show the place in the plan of " + some_of(unplaced_names);
  findings.push_back(std::move(unplaced));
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
  add_wrong_switches(plan, fabric, match, findings);
  std::ranges::move(wrong_links(plan, fabric, match), std::back_inserter(findings));
  add_unplanned(plan, fabric, match, findings);
  std::stable_partition(findings.begin(), findings.end(),
                        [](const Finding& finding) { return finding.kind != "unknown"; });
  return findings;
}

}  // namespace ibscope::fabric
