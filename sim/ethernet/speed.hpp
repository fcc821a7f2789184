#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ibscope/protocol/ethernet.hpp"
#include "kernel/time.hpp"

namespace ibscope::ethernet {

inline constexpr double kDefaultGbps = 40;
// A sim::LaneWord has a direction's word in four parts of this size. At 40G each is one lane's.
inline constexpr std::uint32_t kQuarterBits = kWordBits / kLanes;

// One of the rates that the RTL receives from lanes.
struct Speed {
  static constexpr std::optional<Speed> of(double gbps) {
    const auto* const found = std::find(kRatesGbps.begin() + 1, kRatesGbps.end(), gbps);
    if (found == kRatesGbps.end()) return std::nullopt;
    return Speed{static_cast<std::uint8_t>(found - kRatesGbps.begin())};
  }

  [[nodiscard]] constexpr std::uint32_t gbps() const { return kRatesGbps[number]; }
  [[nodiscard]] constexpr std::uint32_t lanes() const { return gbps() == 40 ? kLanes : 1; }
  // The time of kQuarterBits, if the bits of all lanes are counted together.
  [[nodiscard]] constexpr double quarter_fs() const {
    return double{sim::kNanosecond} * kQuarterBits * 8 * kBlockBytes / kBlockBits / gbps();
  }
  // In 1/256 ns. The core has the clock of InfiniBand's SDR at 10G, and that of QDR at 40G.
  [[nodiscard]] constexpr std::uint16_t core_period() const {
    return static_cast<std::uint16_t>(30400 / gbps());
  }
  [[nodiscard]] constexpr sim::Femtoseconds cycle_fs() const {
    return core_period() * sim::kNanosecond >> hw::kTimeFractionBits;
  }

  std::uint8_t number = 0;  // As a link state has it
};

}  // namespace ibscope::ethernet
