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

// The time that the engine will write on each symbol of a direction.
struct StampClock {
  [[nodiscard]] Femtoseconds time_of(std::uint64_t symbol) const;
  // The first symbol that is not earlier.
  [[nodiscard]] std::uint64_t symbol_from(Femtoseconds time) const;
  [[nodiscard]] Femtoseconds symbol() const { return period >> fraction_bits; }

  Femtoseconds first = 0;
  Femtoseconds period = 0;  // Of 2 to the power of `fraction_bits` symbols
  std::uint32_t fraction_bits = 0;
  // A line code may pause for so many symbol times after each `pause_interval` symbols. The first
  // pause comes `pause_phase` symbols early.
  std::uint64_t pause = 0;
  std::uint64_t pause_interval = 0;
  std::uint64_t pause_phase = 0;
};

// Decides when each packet of both directions is sent. It reads only as far ahead as it must. A
// line code derives from it, and says how long packets take and what goes between them.
//
// It thinks in stamp times. So skew, clock phase and the receiver's latency do not show in a trace.
class Planner {
 public:
  struct Receiver {
    std::array<StampClock, hw::kDirections> stamps;
    // A packet must start this much after one of the other direction to be recorded after it.
    std::array<Femtoseconds, hw::kDirections> order_margin;
    Femtoseconds settle;  // More than a symbol takes from the sender into the engine
    Femtoseconds cycle;   // Of the core clock
    // More than a stamp can be ahead of the engine's clock when the receiver takes it.
    Femtoseconds stamp_lead;
  };

  virtual ~Planner() = default;

  // Makes sure that all is planned which starts in this direction before the symbol.
  void plan(std::size_t dir, std::uint64_t symbol);
  // What starts at the symbol, if anything.
  std::optional<Planned> take(std::size_t dir, std::uint64_t symbol) {
    Side& side = sides_[dir];
    if (side.queue.empty() || side.queue.front().start != symbol) return std::nullopt;
    return pop(side);
  }
  // The same for whatever starts before it.
  std::optional<Planned> take_before(std::size_t dir, std::uint64_t symbol) {
    Side& side = sides_[dir];
    if (side.queue.empty() || side.queue.front().start >= symbol) return std::nullopt;
    return pop(side);
  }

  void start(Femtoseconds now, std::unique_ptr<PacketSource> source);
  void halt();
  [[nodiscard]] std::int64_t epoch_ns() const { return static_cast<std::int64_t>(epoch_ns_); }
  [[nodiscard]] bool finished(Femtoseconds now) const { return now >= end_; }
  // These three are those of Schedule.
  [[nodiscard]] std::uint64_t idle_ns(Femtoseconds now) const;
  void skip_idle(std::uint64_t step_ns);
  std::uint64_t planned_step_ns(Femtoseconds now, std::uint64_t until_ns);

 protected:
  struct Side {
    std::size_t dir = 0;
    StampClock stamps;
    std::deque<Planned> queue;
    std::uint64_t free = 0;       // The first symbol after all that is planned
    std::uint64_t committed = 0;  // The first symbol that the encoder has not spoken for
  };

  Planner(const LinkOptions& options, const Receiver& receiver);

  // Plans the packet for that symbol, which is free, and moves `side.free` on.
  virtual void append(Side& side, std::uint64_t start, Packet packet) = 0;
  // Plans what a receiver needs before the first packet of a run.
  virtual void add_lead_in(Side& side) = 0;
  // Plans what the line code itself must send before that symbol.
  virtual void add_fillers(Side& /*side*/, std::uint64_t /*before*/) {}
  // The engine's clock steps over so much idle time.
  virtual void skip(std::uint64_t /*step_ns*/) {}
  // The packet has been planned, and will be recorded with about this time since 1970.
  virtual void note_time(const Packet& /*packet*/, std::uint64_t /*time_ns*/) {}

  const LinkOptions options_;
  std::array<Side, hw::kDirections> sides_;

 private:
  static constexpr Femtoseconds kNever = std::numeric_limits<Femtoseconds>::max();

  struct Step {
    Femtoseconds due = 0;
    std::uint64_t ns = 0;
  };

  static Planned pop(Side& side);
  void fetch();
  void place();
  void close_gap();
  [[nodiscard]] Femtoseconds wanted() const;
  [[nodiscard]] Femtoseconds busy_until() const;

  std::array<Femtoseconds, hw::kDirections> order_margin_;
  Femtoseconds settle_;
  Femtoseconds cycle_;
  Femtoseconds stamp_lead_;

  std::unique_ptr<PacketSource> source_;
  Packet* pending_ = nullptr;
  Femtoseconds first_ = 0;     // When the first packet is sent
  Femtoseconds frontier_ = 0;  // No packet that is still to be placed starts before this
  Femtoseconds end_ = kNever;
  Femtoseconds last_start_ = 0;
  std::uint8_t last_dir_ = 0;
  std::uint64_t epoch_ns_ = 0;
  std::uint64_t first_packet_ns_ = 0;
  std::uint64_t stepped_ns_ = 0;  // With the planned steps

  std::deque<Step> steps_;  // Planned, and not yet due
  Femtoseconds now_ = 0;
  std::uint64_t steps_until_ns_ = 0;
  Femtoseconds engine_free_ = 0;  // By then the engine has surely dealt with all that is planned
};

// A Schedule or a Stimulus that carries what a planner decides.
template <typename Link>
class PlannedLink : public Link {
 public:
  void start(Femtoseconds now) override { planner_->start(now, open_()); }
  void halt() override { planner_->halt(); }
  [[nodiscard]] std::int64_t epoch_ns() const override { return planner_->epoch_ns(); }
  [[nodiscard]] bool finished(Femtoseconds now) const override { return planner_->finished(now); }
  [[nodiscard]] std::uint64_t idle_ns(Femtoseconds now) const override {
    return planner_->idle_ns(now);
  }
  void skip_idle(std::uint64_t step_ns) override { planner_->skip_idle(step_ns); }
  std::uint64_t planned_step_ns(Femtoseconds now, std::uint64_t until_ns) override {
    return planner_->planned_step_ns(now, until_ns);
  }

 protected:
  explicit PlannedLink(PacketSourceFactory open) : open_(std::move(open)) {}

  std::unique_ptr<Planner> planner_;  // The derived class makes it, once it knows its cables

 private:
  PacketSourceFactory open_;
};

using PlannedStimulus = PlannedLink<Stimulus>;

}  // namespace ibscope::sim
