#pragma once

#include <memory>

#include "ibscope/device/device.hpp"
#include "model/event_source.hpp"

namespace ibscope::sim {

// The reference model of the engine: plain C++, which runs the parsed trigger and never loses a
// packet. It refuses what would not fit the default RTL. The external stop waits for time-outs that
// are due within `timer_wait_ns` of it.
std::unique_ptr<device::Device> open_model(EventSourceFactory open,
                                           hw::Protocol protocol = hw::Protocol::kInfiniband,
                                           std::uint64_t timer_wait_ns = 0,
                                           const protocol::Description* description = nullptr);

}  // namespace ibscope::sim
