#include "analysis/ethernet/pause_frames.hpp"

#include <cmath>

#include "analysis/congestion/signs.hpp"
#include "ibscope/protocol/ethernet_tables.hpp"

namespace ibscope::ethernet {

std::vector<PauseRequest> pause_requests(const protocol::Subject& frame) {
  std::vector<PauseRequest> requests;
  const Bytes control = frame.layout.from(kMacc);
  const auto add = [&](std::size_t priority, std::size_t time_at) {
    if (control.size() >= time_at + 2)
      requests.push_back(
          {static_cast<std::uint8_t>(priority), load_big<std::uint16_t>(&control[time_at])});
  };
  const std::uint32_t opcode = protocol::read_field(control, kMaccOpcode);
  if (opcode == kOpcodePause) add(analysis::Pause::kWholeLink, kMaccPauseTime.bit / 8);
  if (opcode != kOpcodePfc) return requests;
  const std::uint32_t enabled = protocol::read_field(control, kMaccCbfcEnbv);
  for (std::size_t priority = 0; priority < analysis::kPriorities; ++priority) {
    if ((enabled >> priority & 1) != 0) add(priority, kMaccCbfcPauseTimeC0.bit / 8 + 2 * priority);
  }
  return requests;
}

std::uint64_t quanta_ns(double quanta, double bits_per_second) {
  return static_cast<std::uint64_t>(
      std::llround(quanta * kPauseQuantumBits * 1e9 / bits_per_second));
}

std::uint64_t mac_in(const protocol::Subject& frame, const protocol::HeaderField& field) {
  const Bytes header = frame.layout.from(kEth);
  return header.size() < kEthBytes ? 0 : load_big<std::uint64_t>(&header[field.bit / 8]) >> 16;
}

}  // namespace ibscope::ethernet
