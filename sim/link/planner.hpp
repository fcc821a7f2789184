#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <optional>

#include "link/stimulus.hpp"

namespace ibscope::sim {

// A packet or an ordered set, and the symbol times that it takes.
struct Planned {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Packet packet;  // Only its kind counts for an ordered set
};

// Decides when each packet and ordered set of both directions is sent. It reads only as far ahead
// as it must.
//
// It thinks in stamp times: the simulated time that the engine will write on a symbol. So skew,
// clock phase and the receiver's latency do not show in a trace.
class Planner {
 public:
  // `stamps` gives each direction's stamp time for symbol 0, and its symbol time.
  Planner(const LinkOptions& options, std::uint64_t seed,
          const std::array<LinkClock, hw::kDirections>& stamps);

  // Makes sure that all is planned which starts in this direction before the symbol.
  void plan(std::size_t dir, std::uint64_t symbol);
  // What starts at the symbol, if anything.
  std::optional<Planned> take(std::size_t dir, std::uint64_t symbol) {
    Side& side = sides_[dir];
    if (side.queue.empty() || side.queue.front().start != symbol) return std::nullopt;
    return pop(side);
  }

  void start(Femtoseconds now, std::unique_ptr<PacketSource> source);
  void halt();
  [[nodiscard]] std::int64_t epoch_ns() const { return static_cast<std::int64_t>(epoch_ns_); }
  [[nodiscard]] bool finished(Femtoseconds now) const { return now >= end_; }
  std::uint64_t skip_idle(Femtoseconds now, std::uint64_t most_ns);

 private:
  struct Side {
    LinkClock stamps;
    LinkSpeed speed;  // After all that is planned
    std::deque<Planned> queue;
    std::uint64_t free = 0;       // The first symbol after all that is planned
    std::uint64_t committed = 0;  // The first symbol that the encoder has not spoken for
    std::uint64_t next_skip = 0;

    [[nodiscard]] Femtoseconds time_of(std::uint64_t symbol) const;
    [[nodiscard]] std::uint64_t symbol_from(Femtoseconds time) const;
  };

  static constexpr Femtoseconds kNever = std::numeric_limits<Femtoseconds>::max();

  Planned pop(Side& side);
  void append(Side& side, std::uint64_t start, Packet packet);
  void add_skips(Side& side, std::uint64_t before);
  void add_training();
  void fetch();
  void place();
  [[nodiscard]] Femtoseconds wanted() const;
  [[nodiscard]] Femtoseconds busy_until() const;
  [[nodiscard]] Femtoseconds settle() const { return kSettleWords * sides_[0].stamps.word(); }

  LinkOptions options_;
  std::uint64_t skip_interval_;
  std::array<Side, hw::kDirections> sides_;

  std::unique_ptr<PacketSource> source_;
  Packet* pending_ = nullptr;
  Femtoseconds first_ = 0;     // When the first packet is sent
  Femtoseconds frontier_ = 0;  // No packet that is still to be placed starts before this
  Femtoseconds end_ = kNever;
  Femtoseconds last_start_ = 0;
  std::uint8_t last_dir_ = 0;
  std::uint64_t epoch_ns_ = 0;
  std::uint64_t first_packet_ns_ = 0;
  std::uint64_t stepped_ns_ = 0;
};

}  // namespace ibscope::sim
