#pragma once

#include <string>

#include "random.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

// An expression that the hardware can evaluate. Its values come from the packets, so that
// comparisons are often true and often nearly true.
std::string random_expression(Random& random, const Packets& packets, int depth);

// A `contains` that looks for bytes of one of the packets, in that or another part of it.
std::string random_search(Random& random, const Packets& packets);
// A comparison of one field with another.
std::string random_field_pair(Random& random);

}  // namespace ibscope::testing
