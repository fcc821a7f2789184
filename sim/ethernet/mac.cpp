#include "ethernet/mac.hpp"

#include <algorithm>
#include <utility>

#include "link/cable.hpp"

namespace ibscope::ethernet {
namespace {

constexpr sim::Femtoseconds kMacCycle =
    Macs::kCorePeriod * sim::kNanosecond >> hw::kTimeFractionBits;
// From a frame's start to its stamp. It waits half a cycle on average to be shown, and one more in
// the front end's input register.
constexpr sim::Femtoseconds kMacLatency = 3 * kMacCycle / 2;

std::array<sim::StampClock, hw::kDirections> draw_stamp_clocks(const sim::LinkOptions& options,
                                                               std::uint64_t seed) {
  std::array<sim::StampClock, hw::kDirections> stamps;
  for (std::size_t dir = 0; dir < stamps.size(); ++dir) {
    Random random(seed * hw::kDirections + dir);
    const double byte_fs = 8.0 * sim::kNanosecond / kMacGbps;
    stamps[dir] = {kMacLatency,
                   sim::draw_clock(byte_fs, options.directions[dir].ppm, random).symbol};
  }
  return stamps;
}

}  // namespace

// Frames of one cycle get the same stamp, and direction 0 wins a tie. So only its frames must start
// a cycle later to come after the other direction's.
Macs::Macs(const sim::LinkOptions& options, std::uint64_t seed, sim::PacketSourceFactory open,
           ReplayLog& log)
    : PlannedLink(std::move(open)), log_(log), stamps_(draw_stamp_clocks(options, seed)) {
  const sim::Planner::Receiver receiver{.stamps = stamps_,
                                        .order_margin = {kMacCycle, 0},
                                        .settle = sim::kSettleWords * kMacCycle,
                                        .cycle = kMacCycle,
                                        .stamp_lead = kMacCycle};
  planner_ = std::make_unique<FramePlanner>(
      FramePlanner::Link{.gbps = kMacGbps, .start_unit = 1, .up_from = 0}, options, receiver, log);
}

void Macs::start(sim::Femtoseconds now) {
  log_ = {};
  // A frame that the last run's end has interrupted gets one more word, which ends it.
  for (auto& [frame, sent_bytes] : sending_) {
    if (frame) frame->packet.bytes.resize(std::min(frame->packet.bytes.size(), sent_bytes + 1));
  }
  // The first frame leaves the front end time to report the link's state.
  for (std::size_t dir = 0; dir < stamps_.size(); ++dir)
    planner_->plan(dir, stamps_[dir].symbol_from(now + kMacLatency + 2 * kMacCycle));
  PlannedLink::start(now);
}

MacWord Macs::next_word(std::size_t dir, sim::Femtoseconds now) {
  const std::uint64_t reached = stamps_[dir].symbol_from(now + kMacLatency);
  planner_->plan(dir, reached);
  auto& [frame, sent_bytes] = sending_[dir];
  if (!frame || sent_bytes == frame->packet.bytes.size()) {
    frame = planner_->take_before(dir, reached);
    sent_bytes = 0;
  }
  // Later words run one ahead of the link, so that the last is never in the next frame's way.
  if (!frame || frame->start + sent_bytes >= reached + kWordBytes) return {};
  const Bytes rest = Bytes(frame->packet.bytes).subspan(sent_bytes);
  const Bytes word = rest.first(std::min(rest.size(), kWordBytes));
  sent_bytes += word.size();
  return {word, word.size() == rest.size(), frame->packet.marked_bad};
}

}  // namespace ibscope::ethernet
