#pragma once

#include <memory>

#include "bench/front_end_rtl.hpp"
#include "link/stimulus.hpp"

namespace ibscope::infiniband {

// The receivers, on a board whose core clock is made for a link of that speed.
sim::FrontEndRtl rtl(const sim::LinkSpeed& speed, const std::shared_ptr<sim::Stimulus>& lanes);

}  // namespace ibscope::infiniband
