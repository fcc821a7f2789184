#pragma once

#include <deque>
#include <optional>

#include "ibscope/trigger/expression.hpp"
#include "random.hpp"
#include "traffic/packet_source.hpp"

namespace ibscope::sim::network {

// What to do to which packets.
struct Fault {
  enum class Type : std::uint8_t {
    kBit,
    kCode,
    kDisparity,
    kIcrc,
    kVcrc,
    kLpcrc,
    kEbp,
    kLose,
    kRepeat,
    kDelay,
    kCredits,
    kRetrain,
    kLane
  };
  static constexpr std::array<std::string_view, 13> kTypeNames{
      "bit",  "code",   "disparity", "icrc",    "vcrc",    "lpcrc", "ebp",
      "lose", "repeat", "delay",     "credits", "retrain", "lane"};

  [[nodiscard]] bool can_strike(Kind packet) const;

  Type type = Type::kBit;
  Kind on = Kind::kDataPacket;
  std::optional<trigger::Expression> where;
  // Of the packets that match: leave so many alone, then consider every nth.
  std::uint64_t skip = 0;
  std::uint64_t every = 1;
  double rate = 1;
  std::optional<double> bit_error_rate;
  std::uint64_t count = 1;  // How many times the fault occurs
  std::uint64_t duration_ns = 0;

  std::uint64_t matched = 0;
  std::uint64_t struck = 0;
};

class Faults {
 public:
  explicit Faults(std::uint64_t seed) : random_(seed) {}

  // The first fault that strikes the packet, or null. One that only damages it has done so.
  const Fault* strike(Packet& packet);

  std::deque<Fault> list;

 private:
  bool is_due(Fault& fault, const Packet& packet);
  void damage(Packet& packet, Fault::Type type);

  Random random_;
};

}  // namespace ibscope::sim::network
