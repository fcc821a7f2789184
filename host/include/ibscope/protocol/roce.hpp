#pragma once

#include <cstdint>

#include "ibscope/record.hpp"

// Finds RoCE in the frames of an ordinary network capture.
namespace ibscope::protocol {

inline constexpr std::uint16_t kEtherIpv4 = 0x0800;
inline constexpr std::uint16_t kEtherArp = 0x0806;
inline constexpr std::uint16_t kEtherIpv6 = 0x86DD;
inline constexpr std::uint32_t kIpv4Bytes = 20;
inline constexpr std::uint32_t kIpv6Bytes = 40;
inline constexpr std::uint32_t kUdpBytes = 8;
// RoCE v2's congestion notification.
inline constexpr std::uint8_t kCnpOpcode = 0x81;

// Sets carrier, network_at and dir. The header of that Ethernet type, or a VLAN tag, is at `at`.
void find_roce(Record& record, std::uint16_t ether_type, std::size_t at);

// The source address and then the destination's, as IP or the GRH has them. Empty if it is no RoCE.
Bytes roce_addresses(const Record& record);

}  // namespace ibscope::protocol
