#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ibscope/record.hpp"

namespace ibscope::sim {

// Something that happens on the front panel.
struct PinChange {
  std::uint64_t time_ns = 0;  // Since arming
  Kind kind = Kind::kInput;   // Or kButton, or kTriggerIn
  std::uint8_t ext = 0;       // For kInput: the breakout inputs from now on
};
using PinChanges = std::vector<PinChange>;

// Reads the file that docs/guide/triggers.md describes. Throws InputError with line and column.
PinChanges read_pin_changes(const std::string& path);

PinChanges in_order(PinChanges changes);

}  // namespace ibscope::sim
