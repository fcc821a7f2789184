#pragma once

#include <cstdint>
#include <random>

#include "ibscope/hw.hpp"

namespace ibscope {

// Seeded numbers that are the same with every standard library, which <random>'s
// distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  // From 0 to bound - 1.
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>(hw::Uint128{bits()} * bound >> 64);
  }
  // Both ends included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  // At least 0, and less than 1.
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  template <typename List>
  auto pick(const List& list) {
    return list[below(list.size())];
  }
  bool chance(double probability) { return fraction() < probability; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ibscope
