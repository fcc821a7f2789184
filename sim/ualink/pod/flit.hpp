#pragma once

#include <functional>

#include "ualink/pod/message.hpp"

namespace ibscope::sim::pod {

// A flit of the data link layer, as it is on the wire.
struct Flit {
  static constexpr std::uint32_t kSlots = 9;

  void seal();
  [[nodiscard]] bool is_intact() const;
  // Calls `take` with each message in its TL flits.
  void unpack(const std::function<void(Message&)>& take) const;

  std::uint16_t sequence = 0;  // 0 if it only acknowledges
  std::uint16_t acknowledged = 0;
  std::uint16_t asks_for_replay = 0;
  std::uint16_t used_slots = 0;
  std::array<std::uint16_t, kLanes> credits{};  // Buffer space that has become free
  std::array<std::uint8_t, 36> reserved{};
  std::array<std::array<std::uint8_t, upli::kTlFlitBytes>, kSlots> slots{};
  std::uint32_t crc = 0;
};
static_assert(sizeof(Flit) == upli::kDlFlitBytes);

// The transaction layer's packing: a control flit has up to four headers, and their data follows.
class Packer {
 public:
  explicit Packer(Flit& flit) : flit_(flit) {}

  // False if it does not fit. No message is split between two DL flits.
  bool add(const Message& message);

 private:
  Flit& flit_;
  std::uint32_t control_slot_ = 0;
  std::uint32_t headers_ = 0;
};

}  // namespace ibscope::sim::pod
