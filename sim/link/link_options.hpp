#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ibscope/bytes.hpp"
#include "ibscope/hw.hpp"
#include "ibscope/protocol/line.hpp"

namespace ibscope::sim {

enum class Timing : std::uint8_t {
  kKeep,    // At the packet's timestamp, or when the link is free
  kPacked,  // When its direction is free and the packet before has started
  kFlood,   // When its direction is free
};
inline constexpr std::array<std::string_view, 3> kTimingNames{"keep", "packed", "flood"};

inline constexpr std::uint32_t kSymbolsToChangeWidth = 48;

// Rate and width.
struct LinkSpeed {
  hw::Rate rate = hw::Rate::kSdr;
  std::uint32_t lanes = line::kLanes;
  bool has_named_rate = false;   // The user chose `rate`
  double gbps = 0;               // Unless it is 0, the user gave the rate as a number, such as 40g
  bool has_gbps_option = false;  // That number is from --gbps, and not from --rate

  [[nodiscard]] constexpr std::uint32_t symbol_ns() const {
    return line::kSdrSymbolNs >>
           (static_cast<unsigned>(rate) - static_cast<unsigned>(hw::Rate::kSdr));
  }
  // Symbol times that a packet takes, with its two delimiters.
  [[nodiscard]] constexpr std::uint64_t symbols_for(std::size_t bytes) const {
    return lanes == 1 ? bytes + 2 : divide_up<std::uint64_t>(bytes + 2, line::kLanes);
  }
  // The same for any kind. A change of width leaves time for what is still in the cable.
  [[nodiscard]] constexpr std::uint64_t symbols_for(hw::Kind kind, std::size_t bytes) const {
    if (kind == hw::Kind::kSkip) return 1 + line::kSkipsPerSet;
    if (kind == hw::Kind::kLinkState) return kSymbolsToChangeWidth;
    const bool trains = kind == hw::Kind::kTs1 || kind == hw::Kind::kTs2;
    return trains ? line::kTrainingSymbols : symbols_for(bytes);
  }
};

struct DirectionOptions {
  [[nodiscard]] bool is_given() const {
    return ppm || delay_bits || inverted != 0 || reversed || order;
  }

  std::optional<double> ppm;  // Drawn from the seed, within 100, if not given
  // Bits by which each lane is late. Drawn from the seed, within the standard, if not given.
  std::optional<std::array<std::uint32_t, line::kLanes>> delay_bits;
  std::uint8_t inverted = 0;  // One bit per lane
  bool reversed = false;
  // For a line code whose lanes may come in any order: which lane arrives on each of the
  // receiver's.
  std::optional<std::array<std::uint8_t, line::kLanes>> order;
  bool has_given_order = false;  // Otherwise such a line code draws the order from the seed
};

// With 8b/10b, and with any line code. Both are more than a receiver can make up for.
inline constexpr std::uint32_t kMostDelayBits = 79;
inline constexpr std::uint32_t kMostDelayBitsOfAny = 4000;

struct LinkOptions {
  LinkSpeed speed;
  Timing timing = Timing::kKeep;
  bool training = true;   // Otherwise the link is already up, and shows only skip sets
  bool skip_idle = true;  // Pass over long idle times with the engine's time step
  double bit_error_rate = 0;
  std::array<DirectionOptions, hw::kDirections> directions{};
};

}  // namespace ibscope::sim
