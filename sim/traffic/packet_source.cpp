#include "traffic/packet_source.hpp"

#include "ibscope/protocol/crc.hpp"

namespace ibscope::sim {

Record to_record(const Packet& packet) {
  const unsigned marked = packet.marked_bad ? error_bit(hw::Error::kEbp) : 0;
  return {.kind = packet.kind,
          .dir = packet.dir,
          .errors =
              static_cast<std::uint8_t>(protocol::check_packet(packet.kind, packet.bytes) | marked),
          .time_ns = packet.time_ns,
          .bytes = packet.bytes,
          .original_length = static_cast<std::uint32_t>(packet.bytes.size())};
}

}  // namespace ibscope::sim
