#include "bench/core_domain.hpp"

#include <algorithm>

namespace ibscope::sim {
namespace {

constexpr std::uint64_t kResetCycles = 8;
// Long enough for a pin's change to pass the synchroniser and be stamped.
constexpr std::uint64_t kSettleCycles = 6;

}  // namespace

CoreDomain::CoreDomain(const sc_core::sc_module_name& name, EngineModel& model, Stimulus& stimulus,
                       const BenchOptions& options, std::exception_ptr& failure)
    : ClockDomain(name, model, kCoreClock, core_period_fs(options.speed),
                  core_period_fs(options.speed), failure),
      control("control", model.pins()),
      bus("bus", model.pins(), options),
      stimulus_(stimulus),
      presses_ns_(options.presses_ns),
      stop_at_end_(options.stop_at_end) {
  std::ranges::sort(presses_ns_);
  model.pins().period_i = core_period(options.speed);
}

void CoreDomain::on_rise() {
  VBusEngine& pins = model_.pins();
  if (++cycle_ <= kResetCycles + 1) {
    model_.rise(clock_);
    pins.rst_i = cycle_ < kResetCycles;
    if (cycle_ > kResetCycles) model_.enable_assertions();
    return;
  }
  const bool accessing = control.busy();
  if (accessing) control.sample();
  bus.sample();
  model_.rise(clock_);
  if (accessing) control.drive();
  bus.drive();

  if ((pins.recording_o != 0) != recording_) follow_lamp();
  if (recording_) drive_replay_pins();
  if (pause_cycle_ != 0 && (cycle_ >= pause_cycle_ || pins.irq_o != 0)) {
    pause_cycle_ = 0;
    sc_core::sc_pause();
  }
}

void CoreDomain::follow_lamp() {
  VBusEngine& pins = model_.pins();
  recording_ = !recording_;
  pins.stop_i = pins.button_i = 0;
  pins.time_step_ns_i = 0;
  if (!recording_) return stimulus_.halt();
  armed_ = now();
  stepped_ns_ = 0;
  next_press_ = 0;
  bus.restart_count();
  stimulus_.start(now());
}

void CoreDomain::drive_replay_pins() {
  VBusEngine& pins = model_.pins();
  pins.time_step_ns_i = 0;
  pins.stop_i = stop_at_end_ && stimulus_.finished(now());
  if (cycle_ < pins_settled_cycle_) return;

  std::uint64_t most_ns = UINT64_MAX;
  if (pins.button_i != 0) {
    pins.button_i = 0;
    return;
  }
  if (next_press_ < presses_ns_.size()) {
    const std::uint64_t engine_ns =
        static_cast<std::uint64_t>((now() - armed_) / kNanosecond) + stepped_ns_;
    if (engine_ns >= presses_ns_[next_press_]) {
      ++next_press_;
      pins.button_i = 1;
      pins_settled_cycle_ = cycle_ + kSettleCycles;
      return;
    }
    most_ns = presses_ns_[next_press_] - engine_ns;
  }
  pins.time_step_ns_i = stimulus_.skip_idle(now(), most_ns);
  stepped_ns_ += pins.time_step_ns_i;
}

}  // namespace ibscope::sim
