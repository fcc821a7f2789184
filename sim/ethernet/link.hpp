#pragma once

#include <memory>

#include "ethernet/replay_log.hpp"
#include "ethernet/speed.hpp"
#include "ibscope/trace/reader.hpp"
#include "model/event_source.hpp"

// The links that bring frames to the RTL and to the model. A packet's bytes are a frame without its
// FCS. The log, which must outlive the link, is cleared at the start of each run.
namespace ibscope::ethernet {

// A link that is up, and carries the frames with their preamble, FCS and gap.
std::unique_ptr<sim::Stimulus> transmit_frames(Speed speed, const sim::LinkOptions& options,
                                               std::uint64_t seed, sim::PacketSourceFactory open,
                                               ReplayLog& log);
// The bits of a lane file as they are, on one clock for both directions.
std::unique_ptr<sim::Stimulus> transmit_lanes(Speed speed, sim::LaneSourceFactory open);
// For the model: a link of any rate, with no skew, clock offset or bit errors.
sim::EventSourceFactory ideal_link(double gbps, const sim::LinkOptions& options,
                                   sim::PacketSourceFactory open, ReplayLog& log);

// For sim::FrontEnd::prepare.
std::string_view prepare_frame(const trace::Entry& entry, sim::Packet& frame);

}  // namespace ibscope::ethernet
