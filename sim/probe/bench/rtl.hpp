#pragma once

#include "bench/front_end_rtl.hpp"
#include "probe/frames.hpp"

namespace ibscope::probe {

// For either width of the engine.
sim::FrontEndRtl rtl(const Description& description, const FrameSourceFactory& open);

}  // namespace ibscope::probe
