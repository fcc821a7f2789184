// What differs between two fabrics. What either does not show is no change.

#include <fmt/core.h>

#include <algorithm>

#include "fabric/counterparts.hpp"
#include "fabric/findings.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

std::string link_between(const Fabric& fabric, End one, End other) {
  return fmt::format("the link from {} to {}", port_name(fabric, one), port_name(fabric, other));
}

// Those nodes of `from` that `in` lacks, and which may lie behind a port that it does not show.
std::vector<bool> out_of_sight(const Counterparts& same) {
  const Fabric& from = same.from;
  const Fabric& in = same.in;
  std::vector<bool> is_hidden(from.nodes.size(), in.nodes.empty());
  std::vector<std::uint32_t> queue;
  const auto hide = [&](std::uint32_t node) {
    if (is_hidden[node] || same.of_node(node)) return;
    is_hidden[node] = true;
    queue.push_back(node);
  };
  from.for_each_link([&](End one, End other) {
    for (const auto& [near, far] : {std::pair{one, other}, {other, one}}) {
      if (const auto port = same.of_port(near); port && !shows_link(in, *port)) hide(far.node);
    }
  });
  while (!queue.empty()) {
    const Node& node = from.nodes[queue.back()];
    queue.pop_back();
    for (const Port& port : node.ports) {
      if (port.remote) hide(port.remote->node);
    }
  }
  return is_hidden;
}

// Gives the nodes, and the links between the others, that `from` has and `in` lacks.
void add_lacking(const Counterparts& same, bool are_new, std::vector<Finding>& findings) {
  const Fabric& from = same.from;
  const Fabric& in = same.in;
  const std::string_view verb = are_new ? "new" : "gone";
  const std::vector<bool> is_hidden = out_of_sight(same);
  for (std::uint32_t number = 0; number < from.nodes.size(); ++number) {
    const Node& node = from.nodes[number];
    if (same.of_node(number) || is_hidden[number]) continue;
    findings.push_back(
        {.kind = are_new ? "new_node" : "lost_node",
         .text = fmt::format("{} {} ({:#018x}) is {}", node.is_switch ? "switch" : "adapter",
                             printable(node.name()), node.guid, verb),
         .ports = are_new ? std::vector{End{number, 0}} : std::vector<End>()});
  }
  from.for_each_link([&](End one, End other) {
    if (!same.of_node(one.node) || !same.of_node(other.node)) return;
    // A list of ports may lack one end, now that it has no link.
    const auto first = same.of_port(one);
    const auto second = same.of_port(other);
    if (first && second && in.at(*first).remote == second) return;
    std::vector<End> there;
    for (const auto& end : {first, second}) {
      if (end) there.push_back(*end);
    }
    if (std::ranges::none_of(there, [&in](End end) { return shows_link(in, end); })) return;
    findings.push_back({.kind = are_new ? "new_link" : "lost_link",
                        .text = fmt::format("{} is {}", link_between(from, one, other), verb),
                        .ports = are_new ? std::vector{one, other} : there});
  });
}

void add_node_changes(const Counterparts& earlier, std::uint32_t number,
                      std::vector<Finding>& findings) {
  const auto old_number = earlier.of_node(number);
  if (!old_number) return;
  const Node& was = earlier.in.nodes[*old_number];
  const Node& is = earlier.from.nodes[number];
  if (was.description && is.description && was.description != is.description) {
    findings.push_back(
        {.kind = "description",
         .text = fmt::format("{} is now described as {}", in_quotes(*was.description),
                             in_quotes(*is.description)),
         .ports = {{number, 0}}});
  }
  for (std::uint32_t port = is.is_switch ? 0 : 1; port <= (is.is_switch ? 0 : is.last_port());
       ++port) {
    const auto old = earlier.of_port({number, port});
    if (!old) continue;
    const auto old_lid = earlier.in.nodes[old->node].lid(port);
    const auto lid = is.lid(port);
    if (!old_lid || !lid || old_lid == lid) continue;
    findings.push_back({.kind = "lid",
                        .text = fmt::format("{} port {} has LID {}, and had {}",
                                            printable(is.name()), port, *lid, *old_lid),
                        .ports = {{number, port}}});
  }
}

}  // namespace

std::vector<Finding> changes(const Fabric& before, const Fabric& after) {
  std::vector<Finding> findings;
  const Counterparts earlier(after, before);
  add_lacking({before, after}, false, findings);
  add_lacking(earlier, true, findings);
  for (std::uint32_t node = 0; node < after.nodes.size(); ++node)
    add_node_changes(earlier, node, findings);
  after.for_each_link([&](End one, End other) {
    const auto old = earlier.of_port(one);
    if (!old || !before.at(*old).remote || before.at(*old).remote != earlier.of_port(other)) return;
    const Rate was = rate_of(before, *old);
    const Rate is = rate_of(after, one);
    if (!is.differs_from(was)) return;
    findings.push_back({.kind = "rate",
                        .text = fmt::format("{} runs at {}, and ran at {}",
                                            link_between(after, one, other), is.text(), was.text()),
                        .ports = {one, other}});
  });
  return findings;
}

}  // namespace ibscope::fabric
