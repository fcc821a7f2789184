#pragma once

#include <memory>

#include "ibscope/device/device.hpp"
#include "model/event_source.hpp"

namespace ibscope::sim {

// The reference model of the engine: plain C++, which runs the parsed trigger and never loses a
// packet. It refuses what would not fit the default RTL.
std::unique_ptr<device::Device> open_model(EventSourceFactory open,
                                           hw::Protocol protocol = hw::Protocol::kInfiniband);

}  // namespace ibscope::sim
