#pragma once

#include <cstddef>

namespace ibscope {

inline constexpr std::size_t kCacheLine = 64;

// Asks the processor to bring memory into its cache, and does not wait. Any address will do.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(start) + at);
}

template <typename T>
[[gnu::always_inline]] inline void prefetch(const T& object) {
  prefetch(&object, sizeof object);
}

}  // namespace ibscope
