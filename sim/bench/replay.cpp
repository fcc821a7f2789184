#include "bench/replay.hpp"

#include <algorithm>
#include <utility>

namespace ibscope::sim {

void Replay::rewind() {
  next_change_ = 0;
  latest_stop_ns_.reset();
}

std::uint64_t Replay::next_change_ns() const {
  return next_change_ < changes_.size() ? changes_[next_change_].time_ns : UINT64_MAX;
}

void Replay::make_change() {
  const PinChange& change = changes_[next_change_++];
  pins_.button_i = change.kind == Kind::kButton;
  pins_.trigger_in_i = change.kind == Kind::kTriggerIn;
  if (change.kind == Kind::kInput) pins_.ext_i = change.ext;
  unsettled_cycles_ = kSettleCycles;
}

bool Replay::end_edges() {
  const bool was_high = pins_.button_i != 0 || pins_.trigger_in_i != 0;
  pins_.button_i = pins_.trigger_in_i = 0;
  return was_high;
}

// wake_ns_o is the next deadline: all ones if there is none, and 0 while the engine is busy.
bool Replay::stop_is_due(std::uint64_t engine_ns) {
  if (!stops_at_end_ || !timer_wait_ns_) return stops_at_end_;
  if (changes_to_come() != 0 || unsettled_cycles_ != 0) return false;
  if (!latest_stop_ns_) latest_stop_ns_ = engine_ns + *timer_wait_ns_;
  return std::max<std::uint64_t>(engine_ns, pins_.wake_ns_o) > *latest_stop_ns_;
}

LaneReplay::LaneReplay(EnginePins& pins, const BenchOptions& options, Stimulus& stimulus)
    : Replay(pins, options), stimulus_(stimulus) {
  pins.period_i = core_period(options.speed);
}

void LaneReplay::start(Femtoseconds now) {
  armed_ = now;
  stepped_ns_ = 0;
  rewind();
  stimulus_.start(now);
}

void LaneReplay::drive(Femtoseconds now) {
  pins_.time_step_ns_i = 0;
  const std::uint64_t engine_ns =
      static_cast<std::uint64_t>((now - armed_) / kNanosecond) + stepped_ns_;
  const bool has_ended = stimulus_.finished(now);
  if (has_ended && stop_is_due(engine_ns)) pins_.stop_i = 1;
  unsettled_cycles_ -= unsettled_cycles_ != 0;
  if (end_edges()) return;
  const std::uint64_t until_ns = std::min<std::uint64_t>(pins_.wake_ns_o, next_change_ns());
  if (engine_ns >= next_change_ns()) make_change();
  if (unsettled_cycles_ != 0 || engine_ns >= until_ns) return;
  if (has_ended && (pins_.stop_i != 0 || until_ns == UINT64_MAX)) return;
  pins_.time_step_ns_i = stimulus_.skip_idle(now, until_ns - engine_ns);
  stepped_ns_ += pins_.time_step_ns_i;
}

UpliReplay::UpliReplay(EnginePins& pins, const BenchOptions& options, UpliInput input)
    : Replay(pins, options), input_(std::move(input)) {
  pins.period_i = 0;
  show({});
}

void UpliReplay::start(Femtoseconds /*now*/) {
  source_ = input_.open();
  epoch_ns_ = source_->start_ns();
  next_ = source_->next();
  engine_ns_ = 0;
  unsettled_cycles_ = kSettleCycles;
  rewind();
}

void UpliReplay::halt() {
  show({});
  is_showing_ = false;
}

void UpliReplay::show(const Cycle& cycle) {
  std::ranges::copy(cycle.wires, pins_.upli_wires_i.data());
  pins_.upli_known_i = cycle.known.to_ullong();
  pins_.upli_unknown_i = cycle.unknown.to_ullong();
  pins_.upli_cycle_i = cycle.number & static_cast<std::uint64_t>(protocol::ones(upli::kCycle.bits));
}

void UpliReplay::step_to(std::uint64_t time_ns) {
  pins_.time_step_ns_i = time_ns - std::exchange(engine_ns_, time_ns);
  unsettled_cycles_ = kSettleCycles;
}

bool UpliReplay::engine_is_idle() const { return unsettled_cycles_ == 0 && pins_.wake_ns_o != 0; }

void UpliReplay::drive_after_end() {
  if (!engine_is_idle() || pins_.stop_i != 0) return;
  if (stop_is_due(engine_ns_)) {
    pins_.stop_i = 1;
  } else if (pins_.wake_ns_o != UINT64_MAX && pins_.wake_ns_o >= engine_ns_) {
    step_to(pins_.wake_ns_o + 1);
  }
}

void UpliReplay::drive(Femtoseconds /*now*/) {
  pins_.time_step_ns_i = 0;
  unsettled_cycles_ -= unsettled_cycles_ != 0;
  if (std::exchange(is_showing_, false)) show({});
  if (end_edges()) return;
  const std::uint64_t next_ns =
      next_ != nullptr ? std::max(engine_ns_, next_->time_ns - std::min(epoch_ns_, next_->time_ns))
      : idles_at_end() ? UINT64_MAX
                       : engine_ns_;
  if (next_change_ns() < next_ns) {
    if (!engine_is_idle()) return;
    follows_pin_ = true;
    return next_change_ns() > engine_ns_ ? step_to(next_change_ns()) : make_change();
  }
  if (next_ == nullptr) return drive_after_end();
  // The merge knows only nanoseconds, and would mix up two cycles of one. A pin is stamped late.
  const bool needs_idle = follows_pin_ || (input_.waits && next_ns == engine_ns_);
  if ((input_.waits && pins_.upli_hold_o != 0) || (needs_idle && !engine_is_idle())) return;
  follows_pin_ = false;
  step_to(next_ns);
  show(*next_);
  is_showing_ = true;
  next_ = source_->next();
}

}  // namespace ibscope::sim
