#pragma once

#include <memory>
#include <utility>

#include "bench/replay.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {

// A replay for a link that keeps real time. The engine's time runs with the core clock, and steps
// only over idle times.
class LinkReplay : public Replay {
 public:
  void start(Femtoseconds now) override;
  void halt() override { link_->halt(); }
  void drive(Femtoseconds now) override;
  [[nodiscard]] std::int64_t epoch_ns() const override { return link_->epoch_ns(); }

  // Whether drive() must look at the core's outputs, or change an input other than the time step.
  [[nodiscard]] bool needs_core(Femtoseconds now) const;
  // If not, this can take its place. It gives the time step, and touches no pin.
  std::uint64_t drive_alone(Femtoseconds now);
  void allow_planned_steps(bool allowed) override { plans_steps_ = allowed; }

 protected:
  LinkReplay(const Fixture& fixture, std::uint16_t core_period, std::shared_ptr<Schedule> link)
      : Replay(fixture, core_period), link_(std::move(link)) {}

 private:
  [[nodiscard]] std::uint64_t engine_ns(Femtoseconds now) const {
    return static_cast<std::uint64_t>((now - armed_) / kNanosecond) + stepped_ns_;
  }
  std::uint64_t choose_step(std::uint64_t now_ns, std::uint64_t idle_ns);

  std::shared_ptr<Schedule> link_;
  bool plans_steps_ = false;
  bool has_panel_events_ = false;  // They may still be in the engine, which the link cannot know
  Femtoseconds armed_ = 0;
  std::uint64_t stepped_ns_ = 0;
  std::uint64_t silence_end_ns_ = 0;  // Of the idle time in which the last step was
  std::uint32_t steps_in_silence_ = 0;
};

}  // namespace ibscope::sim
