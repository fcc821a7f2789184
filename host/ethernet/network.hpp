#pragma once

#include <cstdint>
#include <optional>

#include "ibscope/protocol/ethernet.hpp"
#include "ibscope/protocol/front_end.hpp"

// What the files of this folder give to the descriptor.
namespace ibscope::ethernet {

inline std::uint16_t type_of_ip(Bytes packet) {
  return !packet.empty() && packet[0] >> 4 == 6 ? kTypeIpv6 : kTypeIpv4;
}

// The Ethertype at that offset. What the frame lacks of it reads as zero.
inline std::uint16_t type_at(Bytes frame, std::uint32_t offset) {
  return offset + sizeof(std::uint16_t) <= frame.size()
             ? load_big<std::uint16_t>(&frame[offset])
             : static_cast<std::uint16_t>(protocol::read_bits(frame, 8 * offset, 16));
}

// Of a frame that has been classified. A mirror may have sent the IP packet alone.
inline std::optional<std::uint32_t> link_header_at(const Record& record) {
  const bool has_one =
      record.mirrored_at == 0 ? record.has_link_header : record.mirrored_at < record.network_at;
  return has_one ? std::optional<std::uint32_t>(record.mirrored_at) : std::nullopt;
}

// Where the UDP header is in an IP packet of that Ethertype. 0 if it has none.
std::uint32_t udp_offset(std::uint32_t type, Bytes packet);

// Sets carrier, network_at, network_type and mirrored_at, and looks inside tunnels for RoCE. A
// frame that a mirror has cut gets its original_length back. The header of the Ethertype `type`, or
// a VLAN tag, is at `at`.
void find_roce(Record& record, std::uint16_t type, std::size_t at, const protocol::Captured& how);

protocol::Addresses read_captured(Record& record, const protocol::Captured& how);
void place_headers(const Record& record, protocol::Layout& layout);

}  // namespace ibscope::ethernet
