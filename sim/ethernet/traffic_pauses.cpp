#include "ethernet/traffic_pauses.hpp"

#include <algorithm>
#include <utility>

#include "ibscope/error.hpp"
#include "ibscope/protocol/ethernet_tables.hpp"

namespace ibscope::ethernet {
namespace {

constexpr double kUsualRenewalNs = 50'000;

}  // namespace

PauseSchedule::PauseSchedule(const PausePlan& plan, double gbps)
    : plan_(plan),
      renewal_ns_(static_cast<std::uint64_t>(
          std::min(kUsualRenewalNs, UINT16_MAX * kPauseQuantumBits / gbps / 2))) {
  if (plan.length_ns != 0 && plan.length_ns >= plan.period_ns)
    throw InputError("a pause must be shorter than the time from one to the next");
  find_pause_after(0);
}

std::optional<std::uint64_t> PauseSchedule::due_ns() const {
  return pause_ ? std::optional(pause_->from_ns) : std::nullopt;
}

std::uint16_t PauseSchedule::take() {
  const auto [from_ns, to_ns] = pause_.value_or(PausePlan::Span());
  is_paused_ = from_ns < to_ns;
  if (!is_paused_) {
    find_pause_after(to_ns);
    return 0;
  }
  pause_ = {std::min(from_ns + renewal_ns_, to_ns), to_ns};
  return UINT16_MAX;
}

void PauseSchedule::find_pause_after(std::uint64_t time_ns) {
  pause_.reset();
  if (plan_.length_ns != 0) {
    const std::uint64_t from_ns = (time_ns / plan_.period_ns + 1) * plan_.period_ns;
    pause_ = {from_ns, from_ns + plan_.length_ns};
  }
  if (plan_.storm && (!pause_ || plan_.storm->from_ns <= pause_->to_ns))
    pause_ = std::exchange(plan_.storm, std::nullopt);
}

}  // namespace ibscope::ethernet
