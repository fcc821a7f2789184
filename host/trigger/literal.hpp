#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::trigger {

// A value as wide as what it is compared with, first byte highest. Where `care` has a zero bit,
// any value matches.
struct Literal {
  std::vector<std::uint8_t> value;
  std::vector<std::uint8_t> care;
  bool has_wildcards = false;
};

// `bits` is the width of the field, or 0 for bytes of any length. Throws InputError with the cause.
Literal parse_literal(std::string_view text, protocol::Format format, std::uint32_t bits);

}  // namespace ibscope::trigger
