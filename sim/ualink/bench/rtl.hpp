#pragma once

#include "bench/front_end_rtl.hpp"
#include "ualink/cycle.hpp"

namespace ibscope::ualink {

// The tap on a UPLI interface, for either width of the engine.
sim::FrontEndRtl rtl(const sim::UpliInput& input);

}  // namespace ibscope::ualink
