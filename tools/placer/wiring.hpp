#pragma once

#include <utility>
#include <vector>

#include "design.hpp"
#include "field.hpp"

namespace ibscope::placer {

using Wire = std::pair<Pin, Pin>;  // The end nearer the driver comes first

// The part's wires span 1, 2 or 6 tiles along one axis, and each is taken whole.
inline float wire_taken(float tiles) { return tiles + 0.7F * std::min(tiles, 1.0F); }

// What a router would lay if nothing were in its way: the shortest spanning tree of each net.
std::vector<Wire> shortest_wires(const Design& design, const Places& places);

float total_length(const std::vector<Wire>& wires, const Places& places);

// How much wire runs through each tile, or ends in it.
Field wire_demand(const Design& design, const std::vector<Wire>& wires, const Places& places);

}  // namespace ibscope::placer
