#pragma once

#include <cstdint>
#include <span>

#include "ibscope/protocol/ethernet_tables.hpp"

// Ethernet frames, and the RoCE in them.
namespace ibscope::ethernet {

// Of capture files.
inline constexpr std::uint32_t kLinkType = 1;
inline constexpr std::uint32_t kLinkTypeCooked = 113;
inline constexpr std::uint32_t kLinkTypeCooked2 = 276;

// What the wire adds to a frame: its preamble, its FCS and the gap after it.
inline constexpr std::uint32_t kFramingBytes = kBlockBytes + kFcsBytes + kGapBytes;

// Sets carrier, network_at and network_type of a whole frame, as the RTL finds them. That looks
// behind kMostTags VLAN tags, and into no tunnel.
void classify(Record& record);

// The FCS of a frame's bytes. It is sent low byte first.
std::uint32_t frame_check_sequence(Bytes frame);

// Gives a whole frame the ICRC that it should have, in those of its four bytes that lie at `from`
// or later. It does nothing if the frame is not RoCE, or has no room for an ICRC.
void write_icrc(std::span<std::uint8_t> frame, std::size_t from = 0);

}  // namespace ibscope::ethernet
