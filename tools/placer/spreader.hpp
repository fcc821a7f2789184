#pragma once

#include <random>

#include "design.hpp"
#include "room.hpp"
#include "timing.hpp"
#include "tolls.hpp"

namespace ibscope::placer {

// Finds the rough placement, after ePlace (Lu and others, 2015). All groups start in the middle.
// Nets pull them together, and they repel each other as charges, more and more strongly.
// Block RAMs and multipliers end on sites of their own, and logic between tiles.
Places spread(const Design& design, Room& room, Timing& timing, Tolls& tolls, std::mt19937& random);

}  // namespace ibscope::placer
