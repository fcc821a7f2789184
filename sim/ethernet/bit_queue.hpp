#pragma once

#include <array>
#include <cstdint>

#include "ibscope/hw.hpp"

namespace ibscope::ethernet {

// The bits that are on their way on one lane. The first of several bits is the lowest.
class BitQueue {
 public:
  static constexpr std::uint64_t kMostBits = 8000;

  [[nodiscard]] std::uint64_t size() const { return end_ - start_; }

  // Up to 64. The bits above them must be zero.
  void push(std::uint64_t bits, std::uint32_t count) {
    const hw::Uint128 placed = hw::Uint128{bits} << end_ % 64;
    word(end_) = (word(end_) & ~(UINT64_MAX << end_ % 64)) | static_cast<std::uint64_t>(placed);
    word(end_ + 64) = static_cast<std::uint64_t>(placed >> 64);
    end_ += count;
  }
  void push_zeros(std::uint64_t count) {
    for (; count != 0; --count) push(0, 1);
  }
  std::uint32_t pop32() {
    const auto bits = static_cast<std::uint32_t>(word(start_) >> start_ % 64);
    start_ += 32;
    return bits;
  }

 private:
  std::uint64_t& word(std::uint64_t bit) { return words_[bit / 64 % words_.size()]; }

  std::array<std::uint64_t, 128> words_{};
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace ibscope::ethernet
