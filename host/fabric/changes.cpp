// What differs between two fabrics. What either does not show is no change.

#include <fmt/core.h>

#include "fabric/findings.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

std::optional<End> same_port(const Fabric& from, End end, const Fabric& in) {
  const auto node = in.find(from.nodes[end.node].guid);
  if (!node || end.port > in.nodes[*node].last_port()) return std::nullopt;
  return End{*node, end.port};
}

std::string link_between(const Fabric& fabric, End one, End other) {
  return fmt::format("the link from {} to {}", port_name(fabric, one), port_name(fabric, other));
}

// Those nodes of `from` that `in` lacks, and which may lie behind a port that it does not show.
std::vector<bool> out_of_sight(const Fabric& from, const Fabric& in) {
  std::vector<bool> is_hidden(from.nodes.size(), in.nodes.empty());
  std::vector<std::uint32_t> queue;
  const auto hide = [&](std::uint32_t node) {
    if (is_hidden[node] || in.find(from.nodes[node].guid)) return;
    is_hidden[node] = true;
    queue.push_back(node);
  };
  from.for_each_link([&](End one, End other) {
    for (const auto& [near, far] : {std::pair{one, other}, {other, one}}) {
      if (const auto port = same_port(from, near, in); port && !shows_link(in, *port))
        hide(far.node);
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
void add_lacking(const Fabric& from, const Fabric& in, bool are_new,
                 std::vector<Finding>& findings) {
  const std::string_view verb = are_new ? "new" : "gone";
  const std::vector<bool> is_hidden = out_of_sight(from, in);
  for (std::uint32_t number = 0; number < from.nodes.size(); ++number) {
    const Node& node = from.nodes[number];
    if (in.find(node.guid) || is_hidden[number]) continue;
    findings.push_back(
        {.kind = are_new ? "new_node" : "lost_node",
         .text = fmt::format("{} {} ({:#018x}) is {}", node.is_switch ? "switch" : "adapter",
                             printable(node.name()), node.guid, verb),
         .ports = are_new ? std::vector{End{number, 0}} : std::vector<End>()});
  }
  from.for_each_link([&](End one, End other) {
    const auto first = same_port(from, one, in);
    const auto second = same_port(from, other, in);
    if (!first || !second || in.at(*first).remote == second) return;
    if (!shows_link(in, *first) && !shows_link(in, *second)) return;
    findings.push_back({.kind = are_new ? "new_link" : "lost_link",
                        .text = fmt::format("{} is {}", link_between(from, one, other), verb),
                        .ports = are_new ? std::vector{one, other} : std::vector{*first, *second}});
  });
}

void add_node_changes(const Node& was, const Node& is, std::uint32_t number,
                      std::vector<Finding>& findings) {
  if (was.description && is.description && was.description != is.description) {
    findings.push_back(
        {.kind = "description",
         .text = fmt::format("{} is now described as {}", in_quotes(*was.description),
                             in_quotes(*is.description)),
         .ports = {{number, 0}}});
  }
  const std::uint32_t last = is.is_switch ? 0 : std::min(was.last_port(), is.last_port());
  for (std::uint32_t port = is.is_switch ? 0 : 1; port <= last; ++port) {
    const auto old_lid = was.lid(port);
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
  add_lacking(before, after, false, findings);
  add_lacking(after, before, true, findings);
  for (std::uint32_t node = 0; node < after.nodes.size(); ++node) {
    if (const auto old = before.find(after.nodes[node].guid))
      add_node_changes(before.nodes[*old], after.nodes[node], node, findings);
  }
  after.for_each_link([&](End one, End other) {
    const auto old = same_port(after, one, before);
    if (!old || !before.at(*old).remote ||
        before.at(*old).remote != same_port(after, other, before))
      return;
    const Rate was = rate_of(before, *old);
    const Rate is = rate_of(after, one);
    const auto differs = [](const auto* a, const auto* b) {
      return a != nullptr && b != nullptr && a != b;
    };
    if (!differs(was.width, is.width) && !differs(was.speed, is.speed)) return;
    findings.push_back({.kind = "rate",
                        .text = fmt::format("{} runs at {}, and ran at {}",
                                            link_between(after, one, other), is.text(), was.text()),
                        .ports = {one, other}});
  });
  return findings;
}

}  // namespace ibscope::fabric
