#pragma once

#include <cstdint>

#include "ibscope/record.hpp"

// An ibscope_record cannot grow, since programs pass their own to the library. So it has a number
// in place of the pointer to its description. 0 stands for none.
namespace ibscope::c {

// Throws IoError if the program has opened 255 devices with different fields already.
std::uint8_t number_of(const protocol::Description* description);
// Null for a number that has not been given out.
const protocol::Description* description_numbered(std::uint8_t number);

}  // namespace ibscope::c
