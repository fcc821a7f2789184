#pragma once

#include <initializer_list>
#include <vector>

#include "link/encoder.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

using Symbols = std::vector<std::uint16_t>;

constexpr std::uint16_t k(std::uint32_t symbol) {
  return static_cast<std::uint16_t>(line::kControl | symbol);
}

// Writes direction 0 of a link symbol by symbol, for what no good transmitter sends.
class LaneScript {
 public:
  explicit LaneScript(std::uint32_t lanes = line::kLanes) : lanes_(lanes), encoder_(lanes) {}

  LaneScript& idle(int symbol_times) {
    for (int i = 0; i < symbol_times; ++i) add_row();
    return *this;
  }
  LaneScript& send(const Packet& packet) {
    encoder_.send(packet);
    return flush();
  }
  LaneScript& send(const Symbols& symbols) {
    encoder_.send(symbols);
    return flush();
  }
  LaneScript& train(int sets = 3) {
    for (int i = 0; i < sets; ++i) send(Packet{.kind = Kind::kTs1});
    return *this;
  }
  LaneScript& skip(std::size_t skps = line::kSkipsPerSet) {
    Symbols symbols(lanes_, k(line::kCom));
    symbols.resize(lanes_ * (1 + skps), k(line::kSkp));
    return send(symbols);
  }

  // From a row on, a lane comes so many bits later.
  void delay(std::size_t lane, std::size_t from_row, std::size_t bits) {
    hw::Uint128 held = 0x5555555555555555 & ((hw::Uint128{1} << bits) - 1);
    for (std::size_t row = from_row; row < rows.size(); ++row, held >>= 10) {
      held |= hw::Uint128{rows[row][lane].value_or(0)} << bits;
      rows[row][lane] = static_cast<std::uint16_t>(held & 0x3FF);
    }
  }

  std::vector<sim::LaneRow> rows;

 private:
  LaneScript& flush() {
    while (!encoder_.idle()) add_row();
    return *this;
  }
  void add_row() {
    const auto codes = encoder_.next_codes();
    std::copy_n(codes.begin(), lanes_, rows.emplace_back().begin());
  }

  std::uint32_t lanes_;
  sim::Encoder encoder_;
};

// A packet's bytes between two symbols of choice.
inline Symbols framed(std::initializer_list<std::uint16_t> before,
                      const std::vector<std::uint8_t>& bytes,
                      std::initializer_list<std::uint16_t> after) {
  Symbols symbols(before);
  symbols.insert(symbols.end(), bytes.begin(), bytes.end());
  symbols.insert(symbols.end(), after);
  return symbols;
}

}  // namespace ibscope::testing
