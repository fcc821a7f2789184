#include "source/traffic_source.hpp"

#include "front_end.hpp"
#include "ibscope/protocol/description.hpp"
#include "traffic/packet_stream.hpp"

namespace ibscope::sim {

const protocol::Description* TrafficSource::description() const {
  const protocol::Description* const found =
      traffic.replay ? traffic.replay->description() : nullptr;
  return found != nullptr && found->protocol == traffic.front_end.protocol ? found : nullptr;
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
