#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/protocol/upli.hpp"
#include "waves/wiring.hpp"

namespace ibscope::sim {

// What a waveform calls UPLI's signals, where that is not their own name, and what it has besides.
struct SignalMap {
  static constexpr std::size_t kClock = upli::kSignals.size();
  static constexpr std::size_t kNames = kClock + 1;

  // A signal that our table lacks. It becomes the field upli.CHANNEL.NAME.
  struct Added {
    upli::Channel channel;
    std::string name;
    Wiring wiring;
    std::string place;  // FILE:LINE
  };

  // The file that docs/guide/ualink.md describes. Throws InputError with the line.
  static SignalMap load(const std::string& path);
  // Of each signal, and then of the clock.
  static std::string_view own_name(std::size_t index) {
    return index == kClock ? "clk" : upli::kSignals[index].name;
  }

  std::string scope;  // Empty for whichever has the names
  std::array<std::optional<Wiring>, kNames> wirings;
  std::vector<Added> added;
};

}  // namespace ibscope::sim
