#pragma once

#include <memory>

#include "bench/front_end_rtl.hpp"
#include "ethernet/mac.hpp"
#include "ethernet/speed.hpp"
#include "link/stimulus.hpp"

namespace ibscope::ethernet {

// rtl/eth, with these lanes on its transceivers.
sim::FrontEndRtl rtl(Speed speed, const std::shared_ptr<sim::Stimulus>& lanes);
// The wide front end, behind these MACs.
sim::FrontEndRtl mac_rtl(const std::shared_ptr<Macs>& macs, bool is_up = true);

}  // namespace ibscope::ethernet
