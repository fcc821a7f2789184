#pragma once

#include <cstdint>
#include <optional>

#include "bench/replay.hpp"

namespace ibscope::sim {

// A replay for a front end that samples its inputs with the core clock. It shows one sample after
// the other, each for one cycle. The engine's time stands still except for time steps, so a sample
// is stamped with its own time, however long it had to wait for its turn.
class SteppedReplay : public Replay {
 public:
  // Unless it `waits` for the front end and the engine, each cycle brings a sample.
  explicit SteppedReplay(const Fixture& fixture, bool waits = true);

  void start(Femtoseconds now) final;
  void halt() final { show_nothing(); }
  void drive(Femtoseconds now) final;
  [[nodiscard]] std::int64_t epoch_ns() const final { return static_cast<std::int64_t>(epoch_ns_); }

 protected:
  // Since arming. In show_next(), it is the time of the sample.
  [[nodiscard]] std::uint64_t engine_ns() const { return engine_ns_; }

 private:
  // Goes to the first sample. Gives the time since 1970 at which the engine is to be armed.
  virtual std::uint64_t rewind() = 0;
  // The next sample's time since 1970, or nothing at the end.
  [[nodiscard]] virtual std::optional<std::uint64_t> next_time_ns() const = 0;
  // Puts the next sample on the front end's inputs, and moves on.
  virtual void show_next() = 0;
  virtual void show_nothing() = 0;
  [[nodiscard]] virtual bool front_end_is_full() const { return false; }
  // Samples of one nanosecond keep their order, because they all go into one input of the engine.
  [[nodiscard]] virtual bool front_end_keeps_order() const { return false; }

  void drive_after_end();
  void step_to(std::uint64_t time_ns);
  [[nodiscard]] bool engine_is_idle() const;

  bool waits_;
  bool is_showing_ = false;
  bool follows_panel_change_ = false;
  std::uint64_t epoch_ns_ = 0;
  std::uint64_t engine_ns_ = 0;  // Since arming
};

}  // namespace ibscope::sim
