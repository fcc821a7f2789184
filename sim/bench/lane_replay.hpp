#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "bench/replay.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {

// A rising edge of one direction's clock, and the word that comes with it.
struct LinkEdge {
  Femtoseconds time = 0;
  std::size_t dir = 0;
  LaneWord word;
};

// Each direction has a transceiver, which gives a word of raw bits with each edge of its own clock.
// The engine's time runs with the core clock, and steps only over idle times.
class LaneReplay : public Replay {
 public:
  void start(Femtoseconds now) override;
  void halt() override { lanes_->halt(); }
  void drive(Femtoseconds now) override;
  [[nodiscard]] std::int64_t epoch_ns() const override { return lanes_->epoch_ns(); }

  // Whether drive() must look at the core's outputs, or change an input other than the time step.
  [[nodiscard]] bool needs_core(Femtoseconds now) const;
  // If not, this can take its place. It gives the time step, and touches no pin.
  std::uint64_t drive_alone(Femtoseconds now);
  // Whether the link may skip idle time without waiting to see that the engine has nothing to do.
  void allow_planned_steps(bool allowed) { plans_steps_ = allowed; }

  // Appends the edges up to that time that it has not given yet. The clocks run between runs too.
  void add_edges(Femtoseconds until, std::vector<LinkEdge>& edges);
  [[nodiscard]] bool may_block() const { return lanes_->may_block; }

  // Puts the word on the front end's inputs. It may run on another thread than the rest.
  virtual void show(std::size_t dir, const LaneWord& word) = 0;
  [[nodiscard]] CData& clock_pin(std::size_t dir) const { return *clock_pins_[dir]; }
  [[nodiscard]] Femtoseconds clock_period(std::size_t dir) const { return clock_periods_[dir]; }

 protected:
  LaneReplay(const Fixture& fixture, std::uint16_t core_period,
             std::array<CData*, hw::kDirections> clock_pins, std::shared_ptr<Stimulus> lanes);

 private:
  [[nodiscard]] std::uint64_t engine_ns(Femtoseconds now) const {
    return static_cast<std::uint64_t>((now - armed_) / kNanosecond) + stepped_ns_;
  }
  std::uint64_t choose_step(std::uint64_t now_ns, std::uint64_t idle_ns);

  std::array<CData*, hw::kDirections> clock_pins_;
  std::shared_ptr<Stimulus> lanes_;
  std::array<Femtoseconds, hw::kDirections> clock_periods_{};
  std::array<Femtoseconds, hw::kDirections> next_edges_{};
  bool plans_steps_ = false;
  bool has_panel_events_ = false;  // They may still be in the engine, which the link cannot know
  Femtoseconds armed_ = 0;
  std::uint64_t stepped_ns_ = 0;
  std::uint64_t silence_end_ns_ = 0;  // Of the idle time in which the last step was
  std::uint32_t steps_in_silence_ = 0;
};

}  // namespace ibscope::sim
