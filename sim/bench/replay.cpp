#include "bench/replay.hpp"

#include <algorithm>

namespace ibscope::sim {

Replay::Replay(const Fixture& fixture, std::uint16_t core_period)
    : core_(fixture.core),
      core_period_(core_period),
      stops_at_end_(fixture.options.stop_at_end),
      timer_wait_ns_(fixture.options.timer_wait_ns),
      changes_(in_order(fixture.options.pins)) {
  core_.period_i = core_period;
}

void Replay::rewind_panel() {
  next_change_ = 0;
  latest_stop_ns_.reset();
}

std::uint64_t Replay::next_change_ns() const {
  return next_change_ < changes_.size() ? changes_[next_change_].time_ns : UINT64_MAX;
}

void Replay::make_change() {
  const PinChange& change = changes_[next_change_++];
  core_.button_i = change.kind == Kind::kButton;
  core_.trigger_in_i = change.kind == Kind::kTriggerIn;
  if (change.kind == Kind::kInput) core_.ext_i = change.ext;
  unsettled_cycles_ = kSettleCycles;
}

bool Replay::release_panel() {
  const bool was_high = core_.button_i != 0 || core_.trigger_in_i != 0;
  core_.button_i = core_.trigger_in_i = 0;
  return was_high;
}

// wake_ns_o is the next deadline: all ones if there is none, and 0 while the engine is busy.
bool Replay::stop_is_due(std::uint64_t engine_ns) {
  if (!stops_at_end_ || !timer_wait_ns_) return stops_at_end_;
  if (changes_to_come() != 0 || unsettled_cycles_ != 0) return false;
  if (!latest_stop_ns_) latest_stop_ns_ = engine_ns + *timer_wait_ns_;
  return std::max<std::uint64_t>(engine_ns, core_.wake_ns_o) > *latest_stop_ns_;
}

}  // namespace ibscope::sim
