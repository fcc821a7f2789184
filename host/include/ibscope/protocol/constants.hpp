#pragma once

#include <cstdint>

// InfiniBand's numbers that are no field of a header.
namespace ibscope::protocol {

inline constexpr std::uint32_t kSmallestMtu = 256;
inline constexpr std::uint32_t kLargestMtu = 4096;
inline constexpr std::uint32_t kPermissiveLid = 0xFFFF;
inline constexpr std::uint32_t kManagementLane = 15;
// A congestion notification. RoCE v2 has another opcode for it.
inline constexpr std::uint8_t kInfinibandCnpOpcode = 0x80;
// The unit of flow control.
inline constexpr std::uint32_t kCreditBlockBytes = 64;
// What a byte takes on a lane.
inline constexpr std::uint32_t kCodeBits = 10;

}  // namespace ibscope::protocol
