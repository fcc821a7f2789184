#pragma once

#include <string>

#include "random.hpp"
#include "support/random_expression.hpp"

namespace ibscope::testing {

// A one-line sequence or a trigger file that uses any part of the language. It may be too large
// for a device. Its times are of the order of `typical_ns`.
std::string random_trigger(Random& random, const Sample& sample, std::uint64_t typical_ns);

}  // namespace ibscope::testing
