#pragma once

#include <cstdint>

namespace ibscope {

// How records differ from what the link carried, at places that no gap record marks. It is a sum
// of the bits below. Files store them, so they keep their values.
using Omitted = std::uint8_t;

namespace omitted {

// A filter is set that can match such packets. A trace's summary says whether it did.
inline constexpr Omitted kMaybeData = 1 << 0;
inline constexpr Omitted kMaybeLink = 1 << 1;
// A filter has left out such packets, or there is no way to tell any more.
inline constexpr Omitted kData = 1 << 2;
inline constexpr Omitted kLink = 1 << 3;
// Packets of any kind were lost.
inline constexpr Omitted kLoss = 1 << 4;
// The order between the two directions is not the link's.
inline constexpr Omitted kOrder = 1 << 5;

inline constexpr Omitted kMaybe = kMaybeData | kMaybeLink;
inline constexpr Omitted kAll = kMaybe | kData | kLink | kLoss | kOrder;

// For records that part from their summary: what may be missing then counts as missing.
constexpr Omitted settled(Omitted bits) {
  return (bits & ~kMaybe) | ((bits & kMaybeData) != 0 ? kData : 0) |
         ((bits & kMaybeLink) != 0 ? kLink : 0);
}

}  // namespace omitted
}  // namespace ibscope
