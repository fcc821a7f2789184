#pragma once

#include "bench/front_end_rtl.hpp"
#include "link/stimulus.hpp"

namespace ibscope::toy {

// The toy front end, which is shown each packet as one word, at its time and in its direction.
sim::FrontEndRtl rtl(const sim::PacketSourceFactory& open);

}  // namespace ibscope::toy
