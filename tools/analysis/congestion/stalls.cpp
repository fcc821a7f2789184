#include "analysis/congestion/stalls.hpp"

#include <algorithm>
#include <utility>

namespace ibscope::analysis {

std::optional<Stall> Stalls::add(std::uint64_t frame, std::int64_t time_ns,
                                 std::uint64_t duration_ns) {
  const bool is_running = running_ && running_->to_ns >= time_ns;
  if (running_ && is_running) running_->to_frame = frame;
  std::optional<Stall> over = is_running && duration_ns != 0 ? std::nullopt : cut(time_ns);
  if (duration_ns == 0) return over;
  if (!running_) running_ = {.from_ns = time_ns, .from_frame = frame, .to_frame = frame};
  if (__builtin_add_overflow(time_ns, duration_ns, &running_->to_ns)) running_->to_ns = INT64_MAX;
  ++running_->requests;
  return over;
}

std::optional<Stall> Stalls::cut(std::int64_t time_ns) {
  if (running_) running_->to_ns = std::max(running_->from_ns, std::min(running_->to_ns, time_ns));
  return std::exchange(running_, std::nullopt);
}

}  // namespace ibscope::analysis
