#include "bench/stepped_replay.hpp"

#include <algorithm>
#include <utility>

namespace ibscope::sim {
namespace {

// 11.875 ns, the period for which the core is synthesised. Here it only paces the bus.
constexpr std::uint16_t kSteppedCorePeriod = 3040;

}  // namespace

SteppedReplay::SteppedReplay(const Fixture& fixture, bool waits)
    : Replay(fixture, kSteppedCorePeriod), waits_(waits) {
  core_.period_i = 0;
}

void SteppedReplay::start(Femtoseconds /*now*/) {
  epoch_ns_ = rewind();
  engine_ns_ = 0;
  unsettled_cycles_ = kSettleCycles;
  rewind_panel();
}

void SteppedReplay::step_to(std::uint64_t time_ns) {
  core_.time_step_ns_i = time_ns - std::exchange(engine_ns_, time_ns);
  unsettled_cycles_ = kSettleCycles;
}

bool SteppedReplay::engine_is_idle() const {
  return unsettled_cycles_ == 0 && core_.wake_ns_o != 0;
}

// Steps from one deadline of the trigger's timers to the next, until it is time to stop.
void SteppedReplay::drive_after_end() {
  if (!engine_is_idle() || core_.stop_i != 0) return;
  if (stop_is_due(engine_ns_)) {
    core_.stop_i = 1;
  } else if (core_.wake_ns_o != UINT64_MAX && core_.wake_ns_o >= engine_ns_) {
    step_to(core_.wake_ns_o + 1);
  }
}

void SteppedReplay::drive(Femtoseconds /*now*/) {
  core_.time_step_ns_i = 0;
  unsettled_cycles_ -= unsettled_cycles_ != 0;
  if (std::exchange(is_showing_, false)) show_nothing();
  if (release_panel()) return;

  const std::optional<std::uint64_t> sample_ns = next_time_ns();
  const std::uint64_t next_ns =
      sample_ns        ? std::max(engine_ns_, *sample_ns - std::min(epoch_ns_, *sample_ns))
      : idles_at_end() ? UINT64_MAX
                       : engine_ns_;
  if (next_change_ns() < next_ns) {
    if (!engine_is_idle()) return;
    follows_panel_change_ = true;
    return next_change_ns() > engine_ns_ ? step_to(next_change_ns()) : make_change();
  }
  if (!sample_ns) return drive_after_end();

  // A change of the panel is stamped some cycles late, so time must not move until it has been.
  // The merge orders by nanoseconds, so two samples of the same one must not meet in it.
  const bool needs_idle =
      follows_panel_change_ || (waits_ && next_ns == engine_ns_ && !front_end_keeps_order());
  if ((waits_ && front_end_is_full()) || (needs_idle && !engine_is_idle())) return;
  follows_panel_change_ = false;
  step_to(next_ns);
  show_next();
  is_showing_ = true;
}

}  // namespace ibscope::sim
