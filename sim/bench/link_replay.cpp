#include "bench/link_replay.hpp"

#include <algorithm>

namespace ibscope::sim {
namespace {

// After so many deadlines in one silence, a time-out is taken to repeat.
constexpr std::uint32_t kSingleDeadlines = 4;
// Skip sets queue up while the sequencer works off the time-outs of one step, so there is a limit.
constexpr std::uint32_t kMostDoublings = 10;

}  // namespace

void LinkReplay::start(Femtoseconds now) {
  armed_ = now;
  stepped_ns_ = silence_end_ns_ = 0;
  has_panel_events_ = false;
  rewind_panel();
  link_->start(now);
}

bool LinkReplay::needs_core(Femtoseconds now) const {
  return unsettled_cycles_ != 0 || engine_ns(now) >= next_change_ns() || link_->finished(now) ||
         link_->idle_ns(now) != 0;
}

std::uint64_t LinkReplay::drive_alone(Femtoseconds now) {
  const bool may_plan = plans_steps_ && !has_panel_events_;
  const std::uint64_t step_ns = link_->planned_step_ns(now, may_plan ? next_change_ns() : 0);
  stepped_ns_ += step_ns;
  return step_ns;
}

void LinkReplay::drive(Femtoseconds now) {
  const std::uint64_t now_ns = engine_ns(now);
  core_.time_step_ns_i = drive_alone(now);
  const bool has_ended = link_->finished(now);
  if (has_ended && stop_is_due(now_ns)) core_.stop_i = 1;
  unsettled_cycles_ -= unsettled_cycles_ != 0;
  if (release_panel()) return;

  // Idle time is skipped as far as the next deadline of a timer, or the next change of the panel.
  const std::uint64_t until_ns = std::min<std::uint64_t>(core_.wake_ns_o, next_change_ns());
  if (now_ns >= next_change_ns()) {
    make_change();
    has_panel_events_ = true;
  }
  if (unsettled_cycles_ != 0 || now_ns >= until_ns) return;
  has_panel_events_ = false;
  if (has_ended && (core_.stop_i != 0 || until_ns == UINT64_MAX)) return;
  const std::uint64_t idle_ns = link_->idle_ns(now);
  if (idle_ns == 0) return;
  const std::uint64_t step_ns = has_ended ? until_ns - now_ns : choose_step(now_ns, idle_ns);
  link_->skip_idle(step_ns);
  stepped_ns_ += step_ns;
  core_.time_step_ns_i += step_ns;
}

// To stop at a deadline costs some fifty cycles. If a step passes it, the time-out still acts at
// its own time, and costs three. So steps grow while deadlines keep coming. Each leaves as much of
// the silence as it takes, in which the sequencer can catch up.
std::uint64_t LinkReplay::choose_step(std::uint64_t now_ns, std::uint64_t idle_ns) {
  if (now_ns >= silence_end_ns_) steps_in_silence_ = 0;
  silence_end_ns_ = now_ns + idle_ns;
  const std::uint64_t most_ns = std::min(idle_ns, next_change_ns() - now_ns);
  const std::uint64_t to_deadline_ns = core_.wake_ns_o - now_ns;
  if (to_deadline_ns >= most_ns) return most_ns;
  steps_in_silence_ = std::min(steps_in_silence_ + 1, kSingleDeadlines + kMostDoublings);
  const std::uint32_t doublings = steps_in_silence_ - std::min(steps_in_silence_, kSingleDeadlines);
  const hw::Uint128 stride_ns = hw::Uint128{to_deadline_ns} << doublings;
  return std::max(to_deadline_ns,
                  static_cast<std::uint64_t>(std::min<hw::Uint128>(stride_ns, most_ns / 2)));
}

}  // namespace ibscope::sim
