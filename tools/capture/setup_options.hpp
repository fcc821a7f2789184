#pragma once

#include "bench/setup.hpp"
#include "capture/option.hpp"
#include "ibscope/device/device.hpp"

// The options that describe a link and a simulated board. Their setters refer to the argument.
namespace ibscope::capture {

// --rate and --width.
Options speed_options(sim::LinkSpeed& speed);
// --polarity and --lane-order: how the receivers take the lanes.
Options receiver_options(device::Settings& settings);
// --prefix, --probe-clock and --scope.
Options probe_options(sim::SignalNames& names);
// All those of the simulated link and board, with --rate and --width.
Options setup_options(sim::Setup& setup);

}  // namespace ibscope::capture
