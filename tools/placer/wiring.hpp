#pragma once

#include <utility>
#include <vector>

#include "design.hpp"
#include "field.hpp"

namespace ibscope::placer {

using Wire = std::pair<Pin, Pin>;

// What a router would lay if nothing were in its way: the shortest spanning tree of each net.
std::vector<Wire> shortest_wires(const Design& design, const Places& places);

float total_length(const std::vector<Wire>& wires, const Places& places);

// How much wire runs through each tile, or ends in it.
Field wire_demand(const Design& design, const std::vector<Wire>& wires, const Places& places);

}  // namespace ibscope::placer
