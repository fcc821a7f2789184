#pragma once

#include <random>

#include "layout.hpp"
#include "timing.hpp"
#include "tolls.hpp"

namespace ibscope::placer {

// Moves logic to nearby tiles, for shorter wires and paths. It takes some moves that make things
// worse, and ever fewer of them.
void anneal(const Design& design, const Room& room, Timing& timing, Tolls& tolls, Layout& layout,
            std::mt19937& random);

}  // namespace ibscope::placer
