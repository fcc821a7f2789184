#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ibscope/protocol/upli.hpp"

namespace ibscope::sim {

// The wires of one UPLI interface at a rising edge of its clock.
struct Cycle {
  using Signals = std::bitset<upli::kSignals.size()>;

  // Setting a signal makes it known.
  void set(upli::Signal signal, std::uint64_t value, std::uint32_t port = 0);
  // For data and for added signals, the lowest byte first. What is missing is filled with zeros.
  void set_data(upli::Signal signal, Bytes data);
  [[nodiscard]] std::uint64_t get(upli::Signal signal, std::uint32_t port = 0) const;
  [[nodiscard]] std::vector<std::uint8_t> data(upli::Signal signal) const;

  std::uint64_t time_ns = 0;
  std::uint64_t number = 0;  // Rising edges before this one
  std::array<std::uint32_t, divide_up(upli::kWireBits, 32U)> wires{};  // As upli::kSignals has them
  Signals known;    // Connected, and neither X nor Z
  Signals unknown;  // X or Z
};

// The cycles in which something is valid, in order.
class CycleSource {
 public:
  virtual ~CycleSource() = default;

  // The time at which the analyzer is armed. No cycle is earlier.
  [[nodiscard]] virtual std::uint64_t start_ns() const { return 0; }
  // Null at the end. The last one may have nothing valid, to tell how long the replay lasts.
  virtual const Cycle* next() = 0;
};
using CycleSourceFactory = std::function<std::unique_ptr<CycleSource>()>;

// What a trace's frames cannot say of their source.
struct TapFacts {
  bool from_reset = false;
  std::vector<std::string_view> absent_channels;
};

struct UpliInput {
  CycleSourceFactory open;
  bool waits = true;  // For the tap. Otherwise each core clock brings a cycle, and some may be lost
};

constexpr bool is_valid_bit(const upli::SignalInfo& signal) {
  return signal.field == nullptr && signal.bits == 1;
}

// The wires that take the signals which a user adds.
constexpr bool is_for_added(const upli::SignalInfo& signal) {
  return signal.field == nullptr && signal.bits == 8 * upli::kAddedBytes;
}

constexpr upli::Signal valid_bit(upli::Channel channel, bool credit) {
  const auto* const found = std::ranges::find_if(upli::kSignals, [=](const upli::SignalInfo& one) {
    return one.channel == channel && one.credit == credit;
  });
  return static_cast<upli::Signal>(found - upli::kSignals.data());
}

}  // namespace ibscope::sim
