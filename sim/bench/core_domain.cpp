#include "bench/core_domain.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint64_t kResetCycles = 8;

}  // namespace

CoreDomain::CoreDomain(const sc_core::sc_module_name& name, EngineModel& model,
                       const BenchOptions& options, std::exception_ptr& failure)
    : ClockDomain(name, model, kCoreClock, model.replay().core_period(),
                  model.replay().core_period(), failure),
      control("control", model.pins(), options.awkward_control),
      bus("bus", model.pins(), options, model.replay().core_period()),
      replay_(model.replay()) {}

void CoreDomain::on_rise() {
  CorePins& pins = model_.pins();
  model_.settle();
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
  if ((pins.recording_o != 0) != recording_) start_or_halt_replay();
  if (recording_) replay_.drive(now());
  if (pause_cycle_ != 0 && (cycle_ >= pause_cycle_ || pins.irq_o != 0)) {
    pause_cycle_ = 0;
    sc_core::sc_pause();
  }
}

void CoreDomain::start_or_halt_replay() {
  CorePins& pins = model_.pins();
  recording_ = !recording_;
  pins.stop_i = pins.button_i = pins.trigger_in_i = pins.ext_i = 0;
  pins.time_step_ns_i = 0;
  if (!recording_) return replay_.halt();
  bus.restart_count();
  replay_.start(now());
  pins.epoch_ns_i = static_cast<std::uint64_t>(replay_.epoch_ns());
}

}  // namespace ibscope::sim
