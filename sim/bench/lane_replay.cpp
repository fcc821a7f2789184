#include "bench/lane_replay.hpp"

#include <algorithm>

namespace ibscope::sim {

void LaneReplay::start(Femtoseconds now) {
  armed_ = now;
  stepped_ns_ = 0;
  rewind_panel();
  lanes_->start(now);
}

std::vector<FrontEndClock> LaneReplay::clocks() const {
  return {{*clock_pins_[0], lanes_->clock(0).first_edge, lanes_->clock(0).word()},
          {*clock_pins_[1], lanes_->clock(1).first_edge, lanes_->clock(1).word()}};
}

void LaneReplay::drive(Femtoseconds now) {
  core_.time_step_ns_i = 0;
  const std::uint64_t engine_ns =
      static_cast<std::uint64_t>((now - armed_) / kNanosecond) + stepped_ns_;
  const bool has_ended = lanes_->finished(now);
  if (has_ended && stop_is_due(engine_ns)) core_.stop_i = 1;
  unsettled_cycles_ -= unsettled_cycles_ != 0;
  if (release_panel()) return;

  // Idle time is skipped as far as the next deadline of a timer, or the next change of the panel.
  const std::uint64_t until_ns = std::min<std::uint64_t>(core_.wake_ns_o, next_change_ns());
  if (engine_ns >= next_change_ns()) make_change();
  if (unsettled_cycles_ != 0 || engine_ns >= until_ns) return;
  if (has_ended && (core_.stop_i != 0 || until_ns == UINT64_MAX)) return;
  core_.time_step_ns_i = lanes_->skip_idle(now, until_ns - engine_ns);
  stepped_ns_ += core_.time_step_ns_i;
}

}  // namespace ibscope::sim
