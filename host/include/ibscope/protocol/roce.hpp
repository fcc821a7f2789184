#pragma once

#include <cstdint>

#include "ibscope/protocol/ethernet_tables.hpp"

// What the decoders of InfiniBand's transport need to know of the network that RoCE runs on.
namespace ibscope::protocol {

inline constexpr std::uint16_t kEtherIpv4 = ethernet::kTypeIpv4;
inline constexpr std::uint16_t kEtherArp = ethernet::kTypeArp;
inline constexpr std::uint16_t kEtherIpv6 = ethernet::kTypeIpv6;
inline constexpr std::uint32_t kIpv4Bytes = ethernet::kIpBytes;
using ethernet::kIpv6Bytes;
using ethernet::kUdpBytes;
// RoCE v2's congestion notification.
inline constexpr std::uint8_t kCnpOpcode = 0x81;

// The source address and then the destination's, as IP or the GRH has them. Empty if it is no RoCE.
Bytes roce_addresses(const Record& record);

}  // namespace ibscope::protocol
