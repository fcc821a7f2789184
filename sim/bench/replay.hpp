#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bench/core_pins.hpp"
#include "bench/options.hpp"
#include "ibscope/hw.hpp"
#include "kernel/time.hpp"

namespace ibscope::sim {

// What the bench has ready when it builds a front end in.
struct Fixture {
  VerilatedContext& context;
  CorePins& core;
  const BenchOptions& options;
};

// Plays traffic into a front end's inputs. With it go the core's inputs that must keep in step with
// the traffic: the time step, the front panel and the stop input. This class has the rules for the
// last two. The replay of a bus derives from SteppedReplay, that of a link on the core clock from
// LinkReplay, and that of one with clocks of its own from LaneReplay.
class Replay {
 public:
  // The period is in 1/256 ns.
  Replay(const Fixture& fixture, std::uint16_t core_period);
  virtual ~Replay() = default;

  // The engine has been armed, and its time was 0 at `now`. The traffic starts from its beginning.
  virtual void start(Femtoseconds now) = 0;
  // The run is over.
  virtual void halt() = 0;
  // Called after each rising edge of the core clock, from start() to halt().
  virtual void drive(Femtoseconds now) = 0;
  // The time since 1970 that the engine calls 0.
  [[nodiscard]] virtual std::int64_t epoch_ns() const = 0;
  // Whether it may skip idle time without waiting to see that the engine has nothing to do.
  virtual void allow_planned_steps(bool /*allowed*/) {}

  [[nodiscard]] Femtoseconds core_period() const {
    return core_period_ * kNanosecond >> hw::kTimeFractionBits;
  }
  [[nodiscard]] std::size_t changes_to_come() const { return changes_.size() - next_change_; }

 protected:
  // Long enough for a pin's change to pass the synchroniser and show on wake_ns_o.
  static constexpr std::uint32_t kSettleCycles = 5;

  void rewind_panel();
  // When the front panel next changes, since arming. The largest number if it does not.
  [[nodiscard]] std::uint64_t next_change_ns() const;
  void make_change();
  // Releases the button and the trigger input, so that they can rise again. False if both were low.
  bool release_panel();
  // Whether pins and timers go on acting once the traffic has ended.
  [[nodiscard]] bool idles_at_end() const { return !stops_at_end_ || timer_wait_ns_; }
  // Whether to raise the stop input, once the traffic has ended.
  bool stop_is_due(std::uint64_t engine_ns);

  CorePins& core_;
  std::uint32_t unsettled_cycles_ = 0;  // Until wake_ns_o can be trusted again

 private:
  std::uint16_t core_period_;
  bool stops_at_end_;
  std::optional<std::uint64_t> timer_wait_ns_;
  std::optional<std::uint64_t> latest_stop_ns_;
  PinChanges changes_;
  std::size_t next_change_ = 0;
};

}  // namespace ibscope::sim
