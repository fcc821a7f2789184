#include "fabric/fabric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {

Attribute::Attribute(Bytes whole) {
  std::ranges::copy(whole.first(data_.size()), data_.begin());
  known_.fill(UINT8_MAX);
}

std::optional<std::uint32_t> Attribute::get(MAD_FIELDS field) const {
  if (mad_get_field(known_.data(), 0, field) == 0) return std::nullopt;
  return mad_get_field(data_.data(), 0, field);
}

std::optional<std::uint64_t> Attribute::get_guid(MAD_FIELDS field) const {
  if (mad_get_field64(known_.data(), 0, field) == 0) return std::nullopt;
  return mad_get_field64(data_.data(), 0, field);
}

Attribute& Attribute::set(MAD_FIELDS field, std::uint32_t value) {
  // libibmad adds bits to a field, and clears none.
  Data place{};
  Data bits{};
  mad_set_field(place.data(), 0, field, UINT32_MAX);
  mad_set_field(bits.data(), 0, field, value);
  for (std::size_t i = 0; i < place.size(); ++i) {
    data_[i] = static_cast<std::uint8_t>((data_[i] & ~place[i]) | bits[i]);
    known_[i] |= place[i];
  }
  return *this;
}

Attribute& Attribute::set_guid(MAD_FIELDS field, std::uint64_t value) {
  mad_set_field64(data_.data(), 0, field, value);
  mad_set_field64(known_.data(), 0, field, UINT64_MAX);
  return *this;
}

Attribute& Attribute::set_byte(std::size_t offset, std::uint8_t value) {
  data_.at(offset) = value;
  known_.at(offset) = UINT8_MAX;
  return *this;
}

bool Attribute::is_whole() const {
  return std::ranges::count(known_, UINT8_MAX) == std::ssize(known_);
}

std::string Node::name() const {
  if (alias) return *alias;
  return description && !trim(*description).empty() ? *description : fmt::format("{:#018x}", guid);
}

std::optional<std::uint8_t> Node::port_to(std::uint32_t lid) const {
  constexpr auto kLidsInBlock = static_cast<std::uint32_t>(Block().size());
  if (lid > switch_info.get(IB_SW_LINEAR_FDB_TOP_F).value_or(kLastLid)) return UINT8_MAX;
  const auto block = forwarding.find(lid / kLidsInBlock);
  return block == forwarding.end() ? std::nullopt
                                   : std::optional(block->second[lid % kLidsInBlock]);
}

std::optional<std::string> Fabric::why_not_add(std::uint64_t guid, std::uint32_t type,
                                               std::uint32_t ports) const {
  if (const auto known = find(guid)) {
    if (nodes[*known].type() == type && nodes[*known].last_port() == ports) return std::nullopt;
    return fmt::format("two different nodes have the GUID {:#018x}", guid);
  }
  if (type < IB_NODE_CA || type > IB_NODE_ROUTER || ports == 0 || ports > kLastPort)
    return fmt::format("no node is of type {} with {} ports", type, ports);
  if (nodes.size() == kMostNodes || ports_ + ports > kMostPorts)
    return fmt::format("the limit is {} nodes and {} ports", kMostNodes, kMostPorts);
  return std::nullopt;
}

std::uint32_t Fabric::add(std::uint64_t guid, std::uint32_t type, std::uint32_t ports) {
  if (const auto refusal = why_not_add(guid, type, ports)) throw InputError(*refusal);
  if (const auto known = find(guid)) return *known;
  ports_ += ports;
  Node& node = nodes.emplace_back(Node{.guid = guid, .is_switch = type == IB_NODE_SWITCH});
  node.info.set_guid(IB_NODE_GUID_F, guid).set(IB_NODE_TYPE_F, type).set(IB_NODE_NPORTS_F, ports);
  node.ports.resize(ports + 1);
  return by_guid_[guid] = static_cast<std::uint32_t>(nodes.size() - 1);
}

std::optional<std::uint32_t> Fabric::find(std::uint64_t guid) const {
  const auto found = by_guid_.find(guid);
  return found == by_guid_.end() ? std::nullopt : std::optional(found->second);
}

// A port's GUID is its adapter's, or that plus the port's number.
std::optional<std::uint32_t> Fabric::find_by_node_guid(std::uint64_t guid) const {
  if (const auto node = find(guid)) return node;
  for (const std::uint32_t port : {1, 2}) {
    const auto node = find(guid + port);
    if (node && nodes[*node].guid_is_of_port && port <= nodes[*node].last_port() &&
        at({*node, port}).guid == guid + port)
      return node;
  }
  return std::nullopt;
}

std::optional<End> Fabric::find_lid(std::uint32_t lid) const {
  for (End end; end.node < nodes.size(); ++end.node) {
    const Node& node = nodes[end.node];
    for (end.port = node.is_switch ? 0 : 1; end.port <= (node.is_switch ? 0 : node.last_port());
         ++end.port) {
      const std::uint32_t base = node.lid(end.port).value_or(0);
      if (base != 0 && lid - base < 1U << at(end).info.get(IB_PORT_LMC_F).value_or(0)) return end;
    }
  }
  return std::nullopt;
}

void Fabric::link(End one, End other) {
  unlink(one);
  unlink(other);
  at(one).remote = other;
  at(other).remote = one;
}

void Fabric::unlink(End end) {
  if (const auto remote = std::exchange(at(end).remote, {})) at(*remote).remote.reset();
}

void Fabric::keep_only(const std::vector<bool>& kept) {
  std::vector<std::uint32_t> places(nodes.size());
  std::vector<Node> all = std::exchange(nodes, {});
  by_guid_.clear();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!kept[i]) continue;
    places[i] = by_guid_[all[i].guid] = static_cast<std::uint32_t>(nodes.size());
    nodes.push_back(std::move(all[i]));
  }
  const auto move = [&](std::optional<End>& end) {
    end = end && kept[end->node] ? std::optional(End{places[end->node], end->port}) : std::nullopt;
  };
  for (Node& node : nodes) {
    for (Port& port : node.ports) move(port.remote);
  }
  move(origin);
  move(first_hop);
}

bool Fabric::is_down(End end) const {
  const auto state = at(end).info.get(IB_PORT_STATE_F);
  return !at(end).remote && (state ? state == kPortDown : lists_all_links);
}

std::string port_name(const Fabric& fabric, End end) {
  return fmt::format("{} port {}", printable(fabric.nodes[end.node].name()), end.port);
}

}  // namespace ibscope::fabric
