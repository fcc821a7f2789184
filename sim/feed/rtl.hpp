#pragma once

#include "bench/front_end_rtl.hpp"
#include "model/event_source.hpp"

namespace ibscope::sim {

// Takes the place of a front end, and gives the events straight to the core, as fast as that takes
// them. Their times, errors and headers are those that the reference model would get.
FrontEndRtl packet_feed(hw::Protocol protocol, const EventSourceFactory& open);

}  // namespace ibscope::sim
