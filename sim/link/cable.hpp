#pragma once

#include <array>
#include <cstdint>

#include "link/stimulus.hpp"
#include "random.hpp"

namespace ibscope::sim {

// What happens to one direction's bits on the way: lane order, polarity, delay and bit errors.
class Cable {
 public:
  Cable(const LinkOptions& link, std::size_t dir, std::uint64_t seed);

  LaneWord carry(const std::array<std::uint64_t, line::kLanes>& sent);
  // The other lanes are dark.
  void set_lanes(std::uint32_t lanes) { lanes_ = lanes; }

  [[nodiscard]] const LinkClock& clock() const { return clock_; }
  // Whole symbols by which the last lane is late.
  [[nodiscard]] std::uint32_t skew() const { return skew_; }

 private:
  void draw_next_error();

  Random random_;
  DirectionOptions options_;
  std::uint32_t lanes_;
  double bit_error_rate_;
  LinkClock clock_;
  std::uint32_t skew_ = 0;
  std::array<std::uint32_t, line::kLanes> delay_bits_{};
  std::array<hw::Uint128, line::kLanes> in_flight_{};
  std::uint64_t bits_to_error_ = UINT64_MAX;
};

}  // namespace ibscope::sim
