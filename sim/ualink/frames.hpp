#pragma once

#include <vector>

#include "model/event_source.hpp"
#include "ualink/cycle.hpp"

// Between cycles and frames, without the RTL.
namespace ibscope::sim {

// The frames of a cycle, in the order that a trace has them.
std::vector<std::vector<std::uint8_t>> frames_of(const Cycle& cycle);
// The other way: the wires as the frames of a trace say they were.
std::unique_ptr<CycleSource> cycles_of(std::unique_ptr<PacketSource> frames);

// What a tap that never loses anything gives the reference model.
EventSourceFactory ideal_tap(CycleSourceFactory open);

}  // namespace ibscope::sim
