#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ibscope/protocol/packet.hpp"

namespace ibscope::analysis {

// A PSN that does not wrap.
using Psn = std::int64_t;
inline constexpr Psn kPsnCount = Psn{1} << protocol::kBthPsn.bits;
// No requester has so many packets under way, so a PSN further from those in use is not a retry.
inline constexpr Psn kWidestJump = 1 << 16;

constexpr Psn unwrap(Psn psn, Psn near) {
  return near + ((psn - near + kPsnCount / 2) & (kPsnCount - 1)) - kPsnCount / 2;
}
constexpr Psn wrapped(Psn psn) { return psn & (kPsnCount - 1); }

// How many PSNs a read takes.
constexpr Psn packets_for(std::uint32_t bytes, std::uint32_t mtu) {
  return std::clamp<Psn>(divide_up<Psn>(bytes, mtu), 1, kPsnCount / 2 - 1);
}
// The same at most, if the capture may have cut its length off.
constexpr Psn most_packets_for(std::optional<std::uint32_t> bytes, std::uint32_t mtu) {
  return bytes ? packets_for(*bytes, mtu) : kWidestJump;
}

}  // namespace ibscope::analysis
