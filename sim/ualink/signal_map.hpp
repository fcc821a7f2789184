#pragma once

#include <array>
#include <string>

#include "ibscope/protocol/upli.hpp"

namespace ibscope::sim {

// What a waveform calls UPLI's signals, where that is not their own name.
struct SignalMap {
  static constexpr std::size_t kClock = upli::kSignals.size();
  static constexpr std::size_t kNames = kClock + 1;

  // The file that docs/guide/ualink.md describes. Throws InputError with the line.
  static SignalMap load(const std::string& path);
  // Of each signal, and then of the clock.
  static std::string_view own_name(std::size_t index) {
    return index == kClock ? "clk" : upli::kSignals[index].name;
  }

  [[nodiscard]] std::string_view name(std::size_t index) const {
    return names[index].empty() ? own_name(index) : names[index];
  }

  std::string scope;                      // Empty for whichever has the names
  std::array<std::string, kNames> names;  // In the scope, or whole paths
};

}  // namespace ibscope::sim
