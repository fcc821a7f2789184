#include "bench/core_domain.hpp"

#include <algorithm>

namespace ibscope::sim {
namespace {

constexpr std::uint64_t kResetCycles = 8;
// Long enough for a pin's change to pass the synchroniser and show on wake_ns_o.
constexpr std::uint64_t kSettleCycles = 5;

}  // namespace

CoreDomain::CoreDomain(const sc_core::sc_module_name& name, EngineModel& model, Stimulus& stimulus,
                       const BenchOptions& options, std::exception_ptr& failure)
    : ClockDomain(name, model, kCoreClock, core_period_fs(options.speed),
                  core_period_fs(options.speed), failure),
      control("control", model.pins(), options.awkward_control),
      bus("bus", model.pins(), options),
      stimulus_(stimulus),
      pin_changes_(in_order(options.pins)),
      stop_at_end_(options.stop_at_end) {
  model.pins().period_i = core_period(options.speed);
  model.pins().has_calendar_i = options.calendar;
}

void CoreDomain::on_rise() {
  EnginePins& pins = model_.pins();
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

  interrupt_rises_ += pins.irq_o != 0 && !interrupt_;
  interrupt_ = pins.irq_o != 0;
  if ((pins.recording_o != 0) != recording_) follow_lamp();
  if (recording_) drive_replay_pins();
  if (pause_cycle_ != 0 && (cycle_ >= pause_cycle_ || pins.irq_o != 0)) {
    pause_cycle_ = 0;
    sc_core::sc_pause();
  }
}

void CoreDomain::follow_lamp() {
  EnginePins& pins = model_.pins();
  recording_ = !recording_;
  pins.stop_i = pins.button_i = pins.trigger_in_i = pins.ext_i = 0;
  pins.time_step_ns_i = 0;
  if (!recording_) return stimulus_.halt();
  armed_ = now();
  stepped_ns_ = 0;
  next_change_ = 0;
  bus.restart_count();
  stimulus_.start(now());
  pins.epoch_ns_i = static_cast<std::uint64_t>(stimulus_.epoch_ns());
}

void CoreDomain::drive_replay_pins() {
  EnginePins& pins = model_.pins();
  pins.time_step_ns_i = 0;
  pins.stop_i = stop_at_end_ && stimulus_.finished(now());
  // An edge needs its pin low again first.
  if (pins.button_i != 0 || pins.trigger_in_i != 0) {
    pins.button_i = pins.trigger_in_i = 0;
    return;
  }
  const std::uint64_t engine_ns =
      static_cast<std::uint64_t>((now() - armed_) / kNanosecond) + stepped_ns_;
  std::uint64_t until_ns = pins.wake_ns_o;
  if (next_change_ < pin_changes_.size()) {
    const PinChange& change = pin_changes_[next_change_];
    until_ns = std::min(until_ns, change.time_ns);
    if (engine_ns >= change.time_ns) {
      ++next_change_;
      pins.button_i = change.kind == Kind::kButton;
      pins.trigger_in_i = change.kind == Kind::kTriggerIn;
      if (change.kind == Kind::kInput) pins.ext_i = change.ext;
      pins_settled_cycle_ = cycle_ + kSettleCycles;
    }
  }
  if (cycle_ < pins_settled_cycle_ || engine_ns >= until_ns) return;
  pins.time_step_ns_i = stimulus_.skip_idle(now(), until_ns - engine_ns);
  stepped_ns_ += pins.time_step_ns_i;
}

}  // namespace ibscope::sim
