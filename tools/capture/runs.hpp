#pragma once

#include "ibscope/device/device.hpp"

// For a recording that is made of several runs, side by side or one after the other.
namespace ibscope::capture {

// Adds the counts, and keeps the earlier start and trigger. All else stays that of `total`.
void add_counts(device::Status& total, const device::Status& more);
// With what the runs before have left of the duration and the count.
device::Settings remaining(device::Settings settings, std::uint64_t used_ns,
                           std::uint64_t used_packets);

}  // namespace ibscope::capture
