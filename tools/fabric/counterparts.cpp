#include "fabric/counterparts.hpp"

#include <algorithm>

namespace ibscope::fabric {

Counterparts::Counterparts(const Fabric& own, const Fabric& other) : from(own), in(other) {
  if (std::ranges::none_of(from.nodes, &Node::guid_is_of_port) &&
      std::ranges::none_of(in.nodes, &Node::guid_is_of_port))
    return;
  for (std::uint32_t node = 0; node < in.nodes.size(); ++node) {
    for (const Port& port : in.nodes[node].ports) {
      if (port.guid) by_port_guid_[*port.guid] = node;
    }
  }
}

std::optional<std::uint32_t> Counterparts::by_port_guid(End end) const {
  const auto guid = from.nodes[end.node].addressed(end.port).guid;
  const auto found = guid ? by_port_guid_.find(*guid) : by_port_guid_.end();
  return found == by_port_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint32_t> Counterparts::of_node(std::uint32_t node) const {
  for (End end{node}; !by_port_guid_.empty() && end.port <= from.nodes[node].last_port();
       ++end.port) {
    if (const auto found = by_port_guid(end)) return found;
  }
  return in.find(from.nodes[node].guid);
}

std::optional<End> Counterparts::of_port(End end) const {
  auto node = by_port_guid(end);
  if (!node) node = of_node(end.node);
  if (!node || end.port > in.nodes[*node].last_port()) return std::nullopt;
  return End{*node, end.port};
}

}  // namespace ibscope::fabric
