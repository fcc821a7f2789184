#pragma once

#include <cstdint>
#include <string>

#include "ibscope/bytes.hpp"

namespace ibscope::analysis {

// One line on the start of a send, or nothing if it does not look like IPoIB. With `assigned` it
// is taken for that anyway.
std::string describe_ipoib(Bytes payload, bool assigned = false);

// Such as "echo request" or "type 42".
std::string icmp_type_name(std::uint8_t type, bool is_v6);

}  // namespace ibscope::analysis
