#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "ibscope/device/device.hpp"

namespace ibscope::capture {

using PatternPacket = std::array<std::uint8_t, hw::kPatternPacketBytes>;

// As rtl/core/test_pattern.sv makes it. Direction 1 has each bit inverted.
PatternPacket pattern_packet(std::uint16_t number, unsigned dir);

// What a run that records the test pattern has given.
struct PatternRun {
  // Records until the run ends, or has given nothing for a long time.
  static PatternRun record(device::Device& device, device::Settings settings);

  std::string broke_off;  // Why, if it did
  std::uint64_t packets = 0;
  std::uint64_t lost = 0;
  std::string first_misplaced;  // The first packet that is out of order, cut, or follows a hole
  std::uint64_t wrong_bytes = 0;
  std::string first_wrong_byte;
  std::uint32_t triggers = 0;
  std::uint16_t trigger_number = 0;  // Of the first packet that is marked as one
  std::uint64_t before_trigger = 0;  // Packets
};

}  // namespace ibscope::capture
