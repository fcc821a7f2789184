#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/record.hpp"

namespace ibscope::sim {

// An event with all that a front end tells the core about it.
struct FedEvent {
  // The matcher sees `padding` bytes before each packet, and the places here count them.
  FedEvent(const Record& record, std::uint64_t start_ns, std::uint32_t padding);

  Kind kind;
  std::uint8_t errors;
  std::uint64_t time_ns;  // Since arming
  std::vector<std::uint8_t> bytes;
  std::uint32_t has_header = 0;  // A bit for each anchor
  std::array<std::uint8_t, protocol::kAnchors> header_words{};
  std::uint32_t payload_end = 0;
};

}  // namespace ibscope::sim
