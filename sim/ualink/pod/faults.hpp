#pragma once

#include <optional>
#include <vector>

#include "random.hpp"
#include "ualink/pod/message.hpp"

namespace ibscope::sim::pod {

struct Fault {
  // The last three hold for a time; the others strike single events.
  enum class Type : std::uint8_t { kCrc, kLose, kLoseCredits, kError, kWithhold, kSlow, kDead };
  static constexpr std::array<std::string_view, 7> kTypeNames{
      "crc", "lose", "lose_credits", "error", "withhold_credits", "slow", "dead"};

  [[nodiscard]] bool lasts() const { return type >= Type::kWithhold; }

  Type type = Type::kCrc;
  std::optional<std::uint32_t> port;
  std::optional<std::uint8_t> place;  // A Way for flits, and a upli::Channel for credits
  std::uint64_t skip = 0;
  std::uint64_t every = 1;
  double rate = 1;
  std::uint64_t count = UINT64_MAX;
  std::optional<Picoseconds> until;
  Picoseconds delay = 0;  // Of a slow port's memory
  std::uint8_t status = kAbort;

  std::uint64_t matched = 0;
  std::uint64_t struck = 0;
};

class Faults {
 public:
  explicit Faults(std::uint64_t seed) : random(seed) {}

  // The first fault that strikes this event, or null. Only chance strikes what is sent again, or
  // a count could fall into step with the replays for ever.
  const Fault* strike(Fault::Type type, std::uint32_t port, std::uint8_t place = 0,
                      bool is_repeated = false) {
    return list.empty() ? nullptr : find(type, port, place, is_repeated);
  }

  std::vector<Fault> list;
  Random random;

 private:
  const Fault* find(Fault::Type type, std::uint32_t port, std::uint8_t place, bool is_repeated);
};

}  // namespace ibscope::sim::pod
