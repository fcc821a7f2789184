#include "capture/runs.hpp"

#include <algorithm>

namespace ibscope::capture {

void add_counts(device::Status& total, const device::Status& more) {
  using device::Status;
  for (const auto count : {&Status::recorded, &Status::dropped, &Status::lost, &Status::keys_lost,
                           &Status::left_out_bytes})
    total.*count += more.*count;
  total.triggers += more.triggers;
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    using device::DirectionStatus;
    for (const auto count : {&DirectionStatus::data_packets, &DirectionStatus::link_packets,
                             &DirectionStatus::bytes, &DirectionStatus::errors})
      total.directions[dir].*count += more.directions[dir].*count;
  }
  if (more.state != hw::RunState::kIdle || more.elapsed_ns != 0)
    total.start_time_ns = std::min(total.start_time_ns, more.start_time_ns);
  if (more.trigger_time_ns && more.trigger_time_ns <= total.trigger_time_ns.value_or(UINT64_MAX)) {
    total.trigger_time_ns = more.trigger_time_ns;
    total.trigger_key = more.trigger_key;
  }
}

// 0 would mean no limit, so at least 1 is left.
device::Settings remaining(device::Settings settings, std::uint64_t used_ns,
                           std::uint64_t used_packets) {
  if (settings.duration_ns != 0)
    settings.duration_ns -= std::min(used_ns, settings.duration_ns - 1);
  if (settings.packet_limit != 0)
    settings.packet_limit -= std::min(used_packets, settings.packet_limit - 1);
  return settings;
}

}  // namespace ibscope::capture
