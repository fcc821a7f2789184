#pragma once

#include <bitset>
#include <cstdint>

#include "ibscope/hw.hpp"

namespace ibscope::sim {

// Follows the host's writes to the trigger's tables, to know whether a time-out can give the engine
// work on a silent link. A quick time-out cannot: the next event passes it at no cost.
class TimeoutWatch {
 public:
  void note_write(std::uint32_t address, std::uint32_t value) {
    constexpr hw::Register kUses = hw::sequencer::kStateUses;
    const std::uint32_t state = (address - hw::sequencer::kAddress - kUses.offset) / kUses.bytes;
    if (state >= has_slow_timeout_.size()) return;
    const auto uses = hw::SequencerStateUses::unpack(value);
    has_slow_timeout_[state] = uses.timeouts != uses.quick;
  }
  [[nodiscard]] bool all_are_quick() const { return has_slow_timeout_.none(); }

 private:
  std::bitset<hw::sequencer::kMaxStates> has_slow_timeout_;
};

}  // namespace ibscope::sim
