#pragma once

#include <string>

#include "random.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

// An expression that the hardware can evaluate. Its values come from the packets, so that
// comparisons are often true and often nearly true.
std::string random_expression(Random& random, const Packets& packets, int depth);

}  // namespace ibscope::testing
