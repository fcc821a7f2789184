#pragma once

#include <algorithm>
#include <utility>

#include "ethernet/replay_log.hpp"
#include "ibscope/protocol/ethernet.hpp"
#include "link/planner.hpp"

namespace ibscope::ethernet {

// Gives each frame its time, with its preamble, FCS and gap. A symbol is a byte.
class FramePlanner final : public sim::Planner {
 public:
  struct Link {
    std::uint32_t gbps;
    std::uint64_t start_unit;  // Frames start at multiples of so many bytes
    std::uint64_t up_from;     // No frame starts before this byte
  };

  FramePlanner(const Link& link, const sim::LinkOptions& options, const Receiver& receiver,
               ReplayLog& log)
      : Planner(options, receiver), link_(link), log_(log) {}

 private:
  // A frame's start is moved back to where one can start, and the next frame's is not. So at full
  // load the gaps are 12 bytes on average.
  void append(Side& side, std::uint64_t start, sim::Packet frame) override {
    side.free = start + frame.bytes.size() + kFramingBytes;
    side.queue.push_back({start - start % link_.start_unit, side.free, std::move(frame)});
  }

  void add_lead_in(Side& side) override {
    side.free = std::max(side.committed + std::uint64_t{kLanes} * kBlockBytes, link_.up_from);
  }

  void note_time(const sim::Packet& frame, std::uint64_t time_ns) override {
    if (options_.timing == sim::Timing::kKeep) log_.note_delay(frame, time_ns);
    const std::uint64_t half_frame_ns = 8 * (kShortestFrame + kFramingBytes) / 2 / link_.gbps;
    log_.note_length(frame, time_ns - std::min(time_ns, half_frame_ns));
  }

  Link link_;
  ReplayLog& log_;
};

}  // namespace ibscope::ethernet
