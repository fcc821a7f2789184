#include "fabric/route.hpp"

#include <fmt/core.h>

#include <set>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

End port_with_lid(const Fabric& fabric, std::uint32_t lid) {
  if (const auto end = fabric.find_lid(lid)) return *end;
  throw InputError(fmt::format("no port is known to have LID {}", lid));
}

void set_entry(Node& node, std::uint32_t lid, std::uint32_t port) {
  Node::Block none{};
  none.fill(UINT8_MAX);
  const auto block = static_cast<std::uint32_t>(lid / none.size());
  node.forwarding.try_emplace(block, none).first->second[lid % none.size()] =
      static_cast<std::uint8_t>(port);
}

// The LIDs at a switch and its adapters, each with its port.
std::vector<std::pair<std::uint32_t, std::uint32_t>> lids_at(const Fabric& fabric,
                                                             const Node& node) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> lids{{node.lid(0).value_or(0), 0}};
  for (std::uint32_t port = 1; port <= node.last_port(); ++port) {
    const auto remote = node.ports[port].remote;
    if (remote && !fabric.nodes[remote->node].is_switch)
      lids.emplace_back(fabric.nodes[remote->node].lid(remote->port).value_or(0), port);
  }
  std::erase_if(lids, [](const auto& entry) { return entry.first == 0; });
  return lids;
}

}  // namespace

Route find_route(const Fabric& fabric, std::uint32_t from_lid, std::uint32_t to_lid) {
  End at = port_with_lid(fabric, from_lid);
  const End target = port_with_lid(fabric, to_lid);
  Route route;
  const auto fail = [&](const std::string& cause) {
    route.failure = fmt::format("{} {}", printable(fabric.nodes[at.node].name()), cause);
    return route;
  };
  for (std::set<std::uint32_t> passed;
       at != target && (at.node != target.node || target.port != 0);) {
    const Node& node = fabric.nodes[at.node];
    if (!node.is_switch && !route.hops.empty())
      return fail("gets the packet at a port that does not have that LID");
    if (node.is_switch && !passed.insert(at.node).second)
      return fail("gets the packet again: the tables make a loop");
    const auto port = node.is_switch ? node.port_to(to_lid) : std::optional<std::uint8_t>(at.port);
    if (!port)
      return fail(fmt::format("has an entry for LID {} that the source does not show", to_lid));
    if (*port == 0 || *port > node.last_port())
      return fail(fmt::format("has no route to LID {}", to_lid));
    const End exit{at.node, *port};
    const auto next = fabric.at(exit).remote;
    if (!next)
      return fail(fmt::format("sends it to port {}, {}", *port,
                              fabric.is_down(exit) ? "which is down" : "whose link is unknown"));
    route.hops.emplace_back(exit, at = *next);
  }
  return route;
}

void add_shortest_routes(Fabric& fabric) {
  for (std::uint32_t target = 0; target < fabric.nodes.size(); ++target) {
    if (!fabric.nodes[target].is_switch) continue;
    const auto lids = lids_at(fabric, fabric.nodes[target]);
    for (const auto& [lid, port] : lids) set_entry(fabric.nodes[target], lid, port);
    std::vector<std::uint32_t> distances(fabric.nodes.size(), UINT32_MAX);
    distances[target] = 0;
    std::vector queue{target};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      Node& node = fabric.nodes[queue[i]];
      std::vector<std::uint32_t> nearer;
      for (std::uint32_t port = 1; port <= node.last_port(); ++port) {
        const auto remote = node.ports[port].remote;
        if (!remote || !fabric.nodes[remote->node].is_switch) continue;
        if (distances[remote->node] < distances[queue[i]]) nearer.push_back(port);
        if (distances[remote->node] != UINT32_MAX) continue;
        distances[remote->node] = distances[queue[i]] + 1;
        queue.push_back(remote->node);
      }
      for (std::size_t n = 0; n < lids.size() && i != 0; ++n)
        set_entry(node, lids[n].first, nearer[lids[n].first % nearer.size()]);
    }
  }
}

}  // namespace ibscope::fabric
