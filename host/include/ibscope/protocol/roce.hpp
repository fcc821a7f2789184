#pragma once

#include <cstdint>

#include "ibscope/record.hpp"

// Finds RoCE in the frames of an ordinary network capture.
namespace ibscope::protocol {

inline constexpr std::uint16_t kEtherIpv4 = 0x0800;
inline constexpr std::uint16_t kEtherArp = 0x0806;
inline constexpr std::uint16_t kEtherIpv6 = 0x86DD;
inline constexpr std::uint32_t kEthernetHeaderBytes = 14;
inline constexpr std::uint32_t kIpv4Bytes = 20;
inline constexpr std::uint32_t kIpv6Bytes = 40;
inline constexpr std::uint32_t kUdpBytes = 8;
// RoCE v2's congestion notification.
inline constexpr std::uint8_t kCnpOpcode = 0x81;

inline std::uint16_t ether_type_of_ip(Bytes packet) {
  return !packet.empty() && packet[0] >> 4 == 6 ? kEtherIpv6 : kEtherIpv4;
}

// Sets carrier, network_at, mirrored_at and dir, and looks inside tunnels for that. A frame that a
// mirror has cut gets its original_length back. The header of that Ethernet type, or a VLAN tag,
// is at `at`. The whole frame ends in `fcs_bytes` that are no part of the packet.
void find_roce(Record& record, std::uint16_t ether_type, std::size_t at, std::size_t fcs_bytes = 0);

// The source address and then the destination's, as IP or the GRH has them. Empty if it is no RoCE.
Bytes roce_addresses(const Record& record);

}  // namespace ibscope::protocol
