// A fabric that was discovered, as the plan for later ones.

#include <fmt/core.h>

#include "fabric/plan.hpp"

namespace ibscope::fabric {
namespace {

std::shared_ptr<const Assembly> one_chip(std::uint32_t ports) {
  Assembly assembly{.chips = {{"U1", nullptr}}};
  for (End end{0, 1}; end.port <= ports; ++end.port)
    assembly.panel[fmt::format("P{}", end.port)] = end;
  return std::make_shared<const Assembly>(std::move(assembly));
}

}  // namespace

Plan plan_of(Fabric fabric) {
  Plan plan{.fabric = std::move(fabric), .was_discovered = true};
  std::unordered_map<std::string, std::size_t> namesakes;
  for (const Node& node : plan.fabric.nodes) ++namesakes[node.name()];
  std::map<std::uint32_t, std::shared_ptr<const Assembly>> by_ports;
  for (std::uint32_t number = 0; number < plan.fabric.nodes.size(); ++number) {
    Node& node = plan.fabric.nodes[number];
    auto& assembly = by_ports[node.last_port()];
    if (!assembly) assembly = one_chip(node.last_port());
    const bool is_unique = namesakes[node.name()] == 1;
    plan.systems.push_back(
        {is_unique ? node.name() : fmt::format("{:#018x}", node.guid), "", assembly, number});
    plan.system_numbers.push_back(number);
    if (node.is_switch) set_link_state(node.ports[0], true);
    for (const auto& [label, end] : assembly->panel) {
      plan.labels[{number, end.port}] = label;
      set_link_state(node.ports[end.port], node.ports[end.port].remote.has_value());
    }
  }
  // Not every source says where it was discovered from. An adapter is likeliest.
  const bool has_origin = plan.fabric.origin.has_value();
  plan.fabric.for_each_link([&](End one, End other) {
    for (const End end : {one, other}) {
      const bool is_switch = plan.fabric.nodes[end.node].is_switch;
      auto& origin = plan.fabric.origin;
      if (!has_origin && (!origin || (origin->port == 0 && !is_switch)))
        origin = {end.node, is_switch ? 0 : end.port};
    }
  });
  return plan;
}

}  // namespace ibscope::fabric
