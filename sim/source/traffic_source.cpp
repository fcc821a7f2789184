#include "source/traffic_source.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "feed/rtl.hpp"
#include "front_end.hpp"
#include "ibscope/protocol/description.hpp"
#include "traffic/packet_stream.hpp"

namespace ibscope::sim {

const protocol::Description* TrafficSource::description() const {
  const protocol::Description* const found =
      traffic.replay ? traffic.replay->description() : nullptr;
  return found != nullptr && found->protocol == traffic.front_end.protocol ? found : nullptr;
}

FrontEndRtl TrafficSource::fed_rtl() {
  const Setup& setup = traffic.setup;
  if (setup.feed == Feed::kLanes) return rtl();
  const auto refuse = [](bool is_given, std::string_view what) {
    if (is_given) throw InputError(fmt::format("--feed packets has no lanes, and {}", what));
  };
  refuse(traffic.replays(FileReplay::Format::kLanes), "so takes no lane file");
  refuse(setup.link.timing == Timing::kFlood, "so no flood timing");
  refuse(setup.link.bit_error_rate > 0, "so no bit errors");
  for (const DirectionOptions& one : setup.link.directions)
    refuse(one.is_given(), "so no skew, clock offset or wiring");
  refuse(setup.bench.bus.stall_share > 0, "its cycles are not the link's, so it takes no stalls");
  const EventSourceFactory events = ideal_events();
  if (!events) {
    throw InputError(fmt::format("--feed: {} has no lanes to leave out", traffic.front_end.tapped));
  }
  return packet_feed(traffic.front_end.protocol, events);
}

EventSourceFactory TrafficSource::model_events() {
  refuse_rtl_options();
  return ideal_tap(traffic.front_end.protocol, packets());
}

std::optional<double> TrafficSource::share_read() const {
  return traffic.replay ? std::optional(traffic.replay->share_read()) : std::nullopt;
}

std::vector<std::string> TrafficSource::notices() const {
  return traffic.replay ? traffic.replay->notices() : std::vector<std::string>();
}

PacketSourceFactory TrafficSource::packets(bool has_lanes) const {
  if (traffic.replay) return [this] { return traffic.replay->packets(); };
  return [this, has_lanes] { return std::make_unique<PacketReceiver>(*traffic.feed, has_lanes); };
}

LaneSourceFactory TrafficSource::lanes() const {
  if (traffic.replay) return [this] { return traffic.replay->lanes(); };
  return [] { return [] { return std::optional<LaneRow>(); }; };
}

std::unique_ptr<Stimulus> TrafficSource::noting_waits(std::unique_ptr<Stimulus> link) const {
  std::error_code absent;
  link->may_block =
      traffic.feed != nullptr ||
      (traffic.replay && (traffic.replay->path() == "-" ||
                          !std::filesystem::is_regular_file(traffic.replay->path(), absent)));
  return link;
}

void TrafficSource::refuse_lane_options() const {
  const BenchOptions& board = traffic.setup.bench;
  if (traffic.replays(FileReplay::Format::kLanes) || !board.waves.empty() ||
      board.bus.stall_share > 0) {
    throw InputError(
        "the model has no lanes, bus or signals: lane files, stalls and waves need the sim device");
  }
}

void TrafficSource::refuse_rtl_options() const {
  const Setup& setup = traffic.setup;
  if (setup.link.timing == Timing::kFlood || setup.bench.bus.stall_share > 0)
    throw InputError("the model loses nothing: floods and stalls need the sim device");
  if (!setup.bench.waves.empty())
    throw InputError("the model has no signals: waves need the sim device");
}

}  // namespace ibscope::sim
