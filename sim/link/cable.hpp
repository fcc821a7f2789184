#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/stimulus.hpp"
#include "random.hpp"

namespace ibscope::sim {

// The clock of one direction's sender. Its offset is drawn unless it is given, and so is its phase.
LinkClock draw_clock(double symbol_fs, std::optional<double> ppm, Random& random);

// Flips bits at random.
class BitErrors {
 public:
  // `random` must outlive it.
  BitErrors(double rate, Random& random);

  // The lowest `count` of the bits, as they arrive.
  std::uint64_t pass(std::uint64_t bits, std::uint32_t count) {
    std::uint32_t passed = 0;
    while (bits_to_error_ < count - passed) {
      passed += static_cast<std::uint32_t>(bits_to_error_);
      bits ^= std::uint64_t{1} << passed++;
      draw_next_error();
    }
    bits_to_error_ -= count - passed;
    return bits;
  }

 private:
  void draw_next_error();

  double rate_;
  Random& random_;
  std::uint64_t bits_to_error_ = UINT64_MAX;
};

// What happens to one direction's bits on the way: lane order, polarity, delay and bit errors.
class Cable {
 public:
  Cable(const LinkOptions& link, std::size_t dir, std::uint64_t seed);
  Cable(const Cable&) = delete;
  Cable& operator=(const Cable&) = delete;

  LaneWord carry(const std::array<std::uint64_t, line::kLanes>& sent);
  // The other lanes are dark.
  void set_lanes(std::uint32_t lanes) { lanes_ = lanes; }

  [[nodiscard]] const LinkClock& clock() const { return clock_; }
  // Whole symbols by which the last lane is late.
  [[nodiscard]] std::uint32_t skew() const { return skew_; }

 private:
  Random random_;
  DirectionOptions options_;
  std::uint32_t lanes_;
  LinkClock clock_;
  std::uint32_t skew_ = 0;
  std::array<std::uint32_t, line::kLanes> delay_bits_{};
  std::array<hw::Uint128, line::kLanes> in_flight_{};
  std::optional<BitErrors> errors_;
};

}  // namespace ibscope::sim
