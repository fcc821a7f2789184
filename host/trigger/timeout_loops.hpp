#pragma once

#include "ibscope/trigger/program.hpp"

namespace ibscope::trigger {

// Each time-out takes core cycles, so a fast loop of them would never catch up with the clock.
// Throws PlacedError if short time-outs alone can lead from a state back to it.
void refuse_fast_loops(const Program& program);

}  // namespace ibscope::trigger
