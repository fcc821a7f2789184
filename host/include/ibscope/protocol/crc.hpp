#pragma once

#include <cstdint>

#include "ibscope/protocol/packet.hpp"

namespace ibscope::protocol {

// The VCRC or LPCRC of the bytes before it. Both CRCs are sent low byte first.
std::uint16_t variant_crc(Bytes covered);

// The ICRC that a whole packet should have. Needs layout.has_icrc().
std::uint32_t invariant_crc(Bytes packet, const Layout& layout);

// Whether the bytes of a RoCE frame up to `end` close with their ICRC. They must hold a BTH and it.
bool roce_icrc_holds(const Record& record, const Layout& layout, std::size_t end);
// The ICRC that they should close with.
std::uint32_t roce_icrc(const Record& record, const Layout& layout, std::size_t end);

// The errors that a whole packet's bytes show: length, icrc, vcrc and lpcrc.
std::uint8_t check_packet(Kind kind, Bytes packet);
// The same for any carrier.
std::uint8_t check_packet(const Record& record);

}  // namespace ibscope::protocol
