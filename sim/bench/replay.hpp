#pragma once

#include <cstdint>

#include "bench/engine_pins.hpp"
#include "bench/options.hpp"
#include "link/stimulus.hpp"
#include "ualink/cycle.hpp"

namespace ibscope::sim {

// What a bench does to the engine while it records: the front panel, the time step, the stop input,
// and those inputs of the front end that belong to the core clock.
class Replay {
 public:
  Replay(EnginePins& pins, const BenchOptions& options)
      : pins_(pins),
        stops_at_end_(options.stop_at_end),
        timer_wait_ns_(options.timer_wait_ns),
        changes_(in_order(options.pins)) {}
  virtual ~Replay() = default;

  // The engine has been armed, and its time was 0 at `now`.
  virtual void start(Femtoseconds now) = 0;
  virtual void halt() = 0;
  // After each rising edge of the core clock.
  virtual void drive(Femtoseconds now) = 0;
  // The time since 1970 that the engine calls 0.
  [[nodiscard]] virtual std::int64_t epoch_ns() const = 0;
  [[nodiscard]] std::size_t changes_to_come() const { return changes_.size() - next_change_; }

 protected:
  // Long enough for a pin's change to pass the synchroniser and show on wake_ns_o.
  static constexpr std::uint32_t kSettleCycles = 5;

  void rewind();
  // Since arming. The largest number if there is none.
  [[nodiscard]] std::uint64_t next_change_ns() const;
  void make_change();
  // An edge needs its pin low again first. False if none was high.
  bool end_edges();
  // Whether pins and timers go on acting once the replay has ended.
  [[nodiscard]] bool idles_at_end() const { return !stops_at_end_ || timer_wait_ns_; }
  // For a replay that has ended.
  bool stop_is_due(std::uint64_t engine_ns);

  EnginePins& pins_;
  std::uint32_t unsettled_cycles_ = 0;

 private:
  bool stops_at_end_;
  std::optional<std::uint64_t> timer_wait_ns_;
  std::optional<std::uint64_t> latest_stop_ns_;
  PinChanges changes_;
  std::size_t next_change_ = 0;
};

// The lanes have clocks of their own, so this only skips their idle time.
class LaneReplay final : public Replay {
 public:
  LaneReplay(EnginePins& pins, const BenchOptions& options, Stimulus& stimulus);

  void start(Femtoseconds now) override;
  void halt() override { stimulus_.halt(); }
  void drive(Femtoseconds now) override;
  [[nodiscard]] std::int64_t epoch_ns() const override { return stimulus_.epoch_ns(); }

 private:
  Stimulus& stimulus_;
  Femtoseconds armed_ = 0;
  std::uint64_t stepped_ns_ = 0;
};

// Shows the tap one cycle of UPLI after the other. The engine's clock stands still but for time
// steps, so each beat is stamped with its own time, however long the tap has made it wait.
class UpliReplay final : public Replay {
 public:
  UpliReplay(EnginePins& pins, const BenchOptions& options, UpliInput input);

  void start(Femtoseconds now) override;
  void halt() override;
  void drive(Femtoseconds now) override;
  [[nodiscard]] std::int64_t epoch_ns() const override {
    return static_cast<std::int64_t>(epoch_ns_);
  }

 private:
  void show(const Cycle& cycle);
  void drive_after_end();
  void step_to(std::uint64_t time_ns);
  [[nodiscard]] bool engine_is_idle() const;

  UpliInput input_;
  std::unique_ptr<CycleSource> source_;
  const Cycle* next_ = nullptr;
  bool is_showing_ = false;
  bool follows_pin_ = false;
  std::uint64_t epoch_ns_ = 0;
  std::uint64_t engine_ns_ = 0;
};

}  // namespace ibscope::sim
