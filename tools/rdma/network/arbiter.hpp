#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ibscope::sim::network {

// Service level n travels on VL n modulo this.
inline constexpr std::size_t kDataLanes = 4;

template <typename T>
using PerLane = std::array<T, kDataLanes>;

struct Arbitration {
  static constexpr std::uint32_t kNoLimit = 255;

  // Blocks that each VL may send in its turn, in the two tables.
  PerLane<std::uint32_t> high{};
  PerLane<std::uint32_t> low{64, 64, 64, 64};
  // In 4 KiB: what the high table sends before the low one gets a turn.
  std::uint32_t high_limit = kNoLimit;
};

// Chooses the VL that sends next: weighted round robin at two priorities.
class Arbiter {
 public:
  // `ready` has the blocks of each VL's next packet, or 0 if it has none or lacks the credit.
  std::optional<std::size_t> choose(const Arbitration& tables, const PerLane<std::uint32_t>& ready);

 private:
  struct Turn {
    std::optional<std::size_t> take(const PerLane<std::uint32_t>& weights,
                                    const PerLane<std::uint32_t>& ready);

    std::size_t lane = 0;
    std::uint32_t used = 0;
  };

  Turn high_;
  Turn low_;
  std::uint64_t high_blocks_ = 0;
};

}  // namespace ibscope::sim::network
