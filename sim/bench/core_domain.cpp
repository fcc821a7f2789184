#include "bench/core_domain.hpp"

#include <utility>

namespace ibscope::sim {
namespace {

constexpr std::uint64_t kResetCycles = 8;

}  // namespace

CoreDomain::CoreDomain(const sc_core::sc_module_name& name, EngineModel& model, LaneDomain* lanes,
                       const BenchOptions& options, std::exception_ptr& failure)
    : sc_module(name),
      control("control", model.pins(), options.awkward_control),
      bus("bus", model.pins(), options, model.replay().core_period()),
      model_(model),
      replay_(model.replay()),
      lanes_(lanes),
      failure_(failure),
      period_(replay_.core_period()) {
  SC_METHOD(on_due);
  sensitive << due_;
}

template <typename Work>
void CoreDomain::keeping_failure(Work work) {
  try {
    work();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
    must_pause_ = true;
  }
}

// Unless the host waits for an answer, nothing else in the kernel happens between two cycles. So
// they run ahead of its time, which catches up before a pause.
void CoreDomain::on_due() {
  const auto kernel_time = static_cast<Femtoseconds>(sc_core::sc_time_stamp().value());
  if (!must_pause_) {
    const bool runs_alone = !control.busy();
    run_cycle();
    while (runs_alone && !must_pause_ && now_ < horizon_) run_cycle();
  }
  const Femtoseconds last_edge = now_ - period_;
  if (must_pause_ && kernel_time < last_edge)
    return due_.notify(sc_core::sc_time::from_value(last_edge - kernel_time));
  if (std::exchange(must_pause_, false)) sc_core::sc_pause();
  due_.notify(sc_core::sc_time::from_value(now_ - kernel_time));
}

// The clock first rises after one period. The link keeps in step with it, whatever has failed.
void CoreDomain::run_cycle() {
  if (now_ != 0) keeping_failure([this] { take_edge(); });
  keeping_failure([this] { drive_front_end(); });
  now_ += period_;
}

void CoreDomain::take_edge() {
  CorePins& pins = model_.pins();
  model_.settle();
  if (++cycle_ <= kResetCycles + 1) {
    model_.rise(now_);
    pins.rst_i = cycle_ < kResetCycles;
    if (cycle_ > kResetCycles) model_.enable_assertions();
    return;
  }
  const bool accessing = control.busy();
  if (accessing) control.sample();
  keeping_failure([this] { bus.sample(); });
  model_.rise(now_);
  if (accessing) control.drive();
  bus.drive();

  interrupt_rises_ += pins.irq_o != 0 && !interrupt_;
  interrupt_ = pins.irq_o != 0;
  if ((pins.recording_o != 0) != recording_) start_or_halt_replay();
  if (pause_cycle_ != 0 && (cycle_ >= pause_cycle_ || pins.irq_o != 0)) {
    pause_cycle_ = 0;
    must_pause_ = true;
  }
}

void CoreDomain::drive_front_end() {
  if (lanes_ != nullptr) {
    lanes_->drive(now_, recording_);
  } else if (recording_ && !failure_) {
    replay_.drive(now_);
  }
  if (model_.has_waves()) model_.dump(now_);
  if (lanes_ != nullptr) lanes_->run_until(now_ + period_);
}

void CoreDomain::start_or_halt_replay() {
  CorePins& pins = model_.pins();
  recording_ = !recording_;
  pins.stop_i = pins.button_i = pins.trigger_in_i = pins.ext_i = 0;
  pins.time_step_ns_i = 0;
  if (!recording_) return lanes_ != nullptr ? lanes_->halt() : replay_.halt();
  bus.restart_count();
  replay_.start(now_);
  pins.epoch_ns_i = static_cast<std::uint64_t>(replay_.epoch_ns());
}

}  // namespace ibscope::sim
