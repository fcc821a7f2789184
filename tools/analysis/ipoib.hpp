#pragma once

#include <string>

#include "ibscope/bytes.hpp"

namespace ibscope::analysis {

// One line on the start of a send, or nothing if it does not look like IPoIB. With `assigned` it
// is taken for that anyway.
std::string describe_ipoib(Bytes payload, bool assigned = false);

}  // namespace ibscope::analysis
