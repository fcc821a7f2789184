#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "link/stimulus.hpp"

namespace ibscope::sim {

// One direction's transmitter: stripes symbols over the lanes, fills in idle, and encodes.
class Encoder {
 public:
  explicit Encoder(std::uint32_t lanes) : lanes_(lanes) {}

  [[nodiscard]] bool idle() const { return next_ == symbols_.size() && pause_ == 0; }
  [[nodiscard]] std::uint32_t lanes() const { return lanes_; }
  // Starts a packet or an ordered set. The encoder must be idle.
  void send(const Packet& packet);
  // Sends symbols as they are, lane 0 first: bytes, with line::kControl added for K symbols.
  void send(std::vector<std::uint16_t> symbols);
  // Encodes one symbol time. Only the link's lanes get a code.
  std::array<std::uint16_t, line::kLanes> next_codes();

 private:
  void add_to_all_lanes(std::uint32_t symbol, std::uint32_t times);
  std::uint16_t spoil(std::uint32_t lane, std::uint16_t symbol);

  std::uint32_t lanes_;
  std::vector<std::uint16_t> symbols_;
  std::size_t next_ = 0;
  Flaw flaw_ = Flaw::kNone;
  std::size_t flaw_at_ = SIZE_MAX;  // In symbols_
  std::uint32_t flaw_bit_ = 0;
  std::uint32_t pause_ = 0;  // Symbol times of idle that are left
  std::uint32_t next_lanes_ = 0;
  std::uint32_t idle_state_ = 1;
  std::array<bool, line::kLanes> positive_{};
};

}  // namespace ibscope::sim
