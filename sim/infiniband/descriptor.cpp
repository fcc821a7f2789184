#include <fmt/core.h>

#include <algorithm>

#include "front_end.hpp"
#include "infiniband/bench/rtl.hpp"
#include "traffic/generator.hpp"

namespace ibscope::infiniband {
namespace {

using Format = sim::FileReplay::Format;

// Puts packets, or the bits of a lane file, on the lanes of both directions.
class LinkSource final : public sim::TrafficSource {
 public:
  explicit LinkSource(sim::Traffic given) : TrafficSource(std::move(given)) {
    const sim::LinkOptions& link = traffic.setup.link;
    if (link.speed.gbps != 0) {
      throw InputError(
          std::string("InfiniBand's link takes no rate in Gb/s, but --rate sdr, ddr or qdr") +
          (traffic.replays(sim::FileReplay::Format::kLanes)
               ? ". A lane file of another link needs --protocol"
               : ""));
    }
    for (const sim::DirectionOptions& one : link.directions) {
      if (one.order) throw InputError("--wire-order: InfiniBand's lanes are normal or reversed");
      if (one.delay_bits && std::ranges::max(*one.delay_bits) > sim::kMostDelayBits)
        throw InputError(
            fmt::format("--skew: InfiniBand's lanes take from 0 to {} bits", sim::kMostDelayBits));
    }
  }

  sim::FrontEndRtl rtl() override {
    return infiniband::rtl(traffic.setup.link.speed, noting_waits(stimulus()));
  }

  sim::EventSourceFactory model_events() override {
    refuse_lane_options();
    return ideal_events();
  }

 private:
  sim::EventSourceFactory ideal_events() override {
    return sim::ideal_link(traffic.setup.link, packets());
  }

  [[nodiscard]] std::unique_ptr<sim::Stimulus> stimulus() const {
    const sim::LinkOptions& link = traffic.setup.link;
    const std::uint64_t seed = traffic.setup.bench.seed;
    if (traffic.replays(Format::kLanes) || traffic.is_dark)
      return sim::transmit_lanes(link.speed, lanes());
    if (traffic.replay || traffic.feed) return sim::transmit_packets(link, seed, packets(true));
    // A card in a guest is always on a busy link.
    const sim::TrafficOptions endless{.seed = seed, .packets = UINT64_MAX, .speed = link.speed};
    return sim::transmit_packets(link, seed, [endless] { return sim::generate_traffic(endless); });
  }
};

}  // namespace

const sim::FrontEnd& sim_descriptor() {
  static const sim::FrontEnd kDescriptor{
      .protocol = hw::Protocol::kInfiniband,
      .tapped = "InfiniBand",
      .make_source = sim::make_source<LinkSource>,
      .timings = {sim::Timing::kKeep, sim::Timing::kPacked, sim::Timing::kFlood},
      .other_format = Format::kLanes,
      .takes_scripts = true,
      .lacks_traffic =
          "the simulated link needs --replay FILE, which 'ibscope generate' makes, or --script "
          "FILE.lua"};
  return kDescriptor;
}

}  // namespace ibscope::infiniband
