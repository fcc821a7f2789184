#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ibscope::placer {

inline constexpr int kTileLuts = 8;

// What is used of an ECP5's logic tile. It has four slices, each with two LUTs and two flip-flops.
// The flip-flops of a tile share their clock and reset, and those of a slice their enable. An M
// input serves either a flip-flop or the multiplexer between two LUTs.
struct Tile {
  std::uint8_t luts = 0;
  std::uint8_t flops = 0;
  std::uint8_t m_inputs = 0;
  int clock_and_reset = 0;
  std::array<int, kTileLuts / 2> enables{};

  // Where `part` fits, at a multiple of `step`. It prefers a slice that is in use.
  std::optional<int> room_for(const Tile& part, int step) const {
    if (flops && part.flops && clock_and_reset != part.clock_and_reset) return {};
    std::optional<int> found;
    for (int at = 0; at < kTileLuts; at += step) {
      if ((luts & part.luts << at) || (flops & part.flops << at) ||
          (m_inputs & part.m_inputs << at) || !shares_enables(part, at)) {
        continue;
      }
      if (in_slice(part.flops ? flops : luts, at / 2)) return at;
      if (!found) found = at;
    }
    return found;
  }

  void add(const Tile& part, int at) {
    luts |= static_cast<std::uint8_t>(part.luts << at);
    flops |= static_cast<std::uint8_t>(part.flops << at);
    m_inputs |= static_cast<std::uint8_t>(part.m_inputs << at);
    for (int slice = 0; part.flops >> 2 * slice; ++slice) {
      if (in_slice(part.flops, slice)) enables[at / 2 + slice] = part.enables[slice];
      clock_and_reset = part.clock_and_reset;
    }
  }

  void remove(const Tile& part, int at) {
    luts ^= static_cast<std::uint8_t>(part.luts << at);
    flops ^= static_cast<std::uint8_t>(part.flops << at);
    m_inputs ^= static_cast<std::uint8_t>(part.m_inputs << at);
  }

 private:
  static bool in_slice(unsigned mask, int slice) { return (mask >> 2 * slice & 3) != 0; }

  bool shares_enables(const Tile& part, int at) const {
    for (int slice = 0; part.flops >> 2 * slice; ++slice) {
      if (in_slice(part.flops, slice) && in_slice(flops, at / 2 + slice) &&
          enables[at / 2 + slice] != part.enables[slice]) {
        return false;
      }
    }
    return true;
  }
};

}  // namespace ibscope::placer
