#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ethernet/bench/rtl.hpp"
#include "ethernet/link.hpp"
#include "ethernet/traffic.hpp"
#include "front_end.hpp"
#include "ibscope/units.hpp"

namespace ibscope::ethernet {
namespace {

using ReplayFormat = sim::FileReplay::Format;

// Puts frames, or the bits of a lane file, on the lanes of both directions.
class LinkSource final : public sim::TrafficSource {
 public:
  explicit LinkSource(sim::Traffic given) : TrafficSource(std::move(given)) {
    const sim::LinkOptions& link = traffic.setup.link;
    if (link.speed.has_named_rate) throw InputError("--rate: Ethernet takes 10g, 25g, 40g or 100g");
    if (link.speed.lanes != kLanes)
      throw InputError("--width is for InfiniBand; an Ethernet link's lanes follow from --rate");
    const bool has_one_lane = Speed::of(gbps()).value_or(Speed{}).lanes() == 1;
    for (const sim::DirectionOptions& one : link.directions) {
      if (has_one_lane && (one.order || one.reversed))
        throw InputError("--wire-order: only 40g has lanes to put in order");
    }
  }

  sim::FrontEndRtl rtl() override {
    if (gbps() == kMacGbps) return behind_macs();
    const std::optional<Speed> speed = Speed::of(gbps());
    if (!speed) {
      throw InputError(fmt::format(
          "the RTL takes Ethernet of 10, 25, 40 or 100 Gb/s; '--device model' takes {} too",
          gbps()));
    }
    return ethernet::rtl(*speed, noting_waits(stimulus(*speed)));
  }

  [[nodiscard]] sim::Feed own_feed() const override {
    return gbps() == kMacGbps ? sim::Feed::kStream : sim::Feed::kLanes;
  }

  sim::EventSourceFactory model_events() override {
    refuse_lane_options();
    return ideal_events();
  }

  [[nodiscard]] std::vector<std::string> notices() const override {
    std::vector<std::string> lines = TrafficSource::notices();
    if (!traffic.replay) return lines;
    const nlohmann::json own_rate = settings_of_replay().value("gbps", nlohmann::json());
    if (traffic.setup.link.speed.gbps == 0 && own_rate.is_number() && own_rate != kDefaultGbps) {
      lines.push_back(
          fmt::format("the file is of a link of {0} Gb/s, and was replayed at {1}; '--rate {0}g' "
                      "keeps its load and its pauses",
                      own_rate.get<double>(), kDefaultGbps));
    }
    if (log_.delayed == 0) return lines;
    lines.push_back(
        fmt::format("{} of the frames were delayed, by up to {}: the link of {} Gb/s was still "
                    "busy, or the file's "
                    "times run backwards. '--device model --gbps N' takes any rate",
                    log_.delayed, format_time(log_.most_delay_ns), gbps()));
    return lines;
  }

  void add_to_settings(nlohmann::ordered_json& settings) const override {
    if (traffic.replay) settings["gbps"] = gbps();
    if (!traffic.replays(ReplayFormat::kPackets)) return;
    // The link must put each frame into a direction, even where the capture only suggests one.
    constexpr std::uint8_t kBothSides = 3;
    const nlohmann::json own = settings_of_replay();
    settings["inferred_directions"] =
        own.contains("made_by") ? own.value("inferred_directions", nlohmann::json()) == true
                                : traffic.replay->metadata().sides_in_flags != kBothSides;
  }

  void add_to_summary(nlohmann::ordered_json& summary,
                      const device::Status& /*status*/) const override {
    if (!traffic.replays(ReplayFormat::kPackets)) return;
    summary["delayed"] = log_.delayed;
    summary["max_delay_ns"] = log_.most_delay_ns;
  }

  void remove_additions(Record& record) override { log_.remove_additions(record); }

 private:
  sim::EventSourceFactory ideal_events() override {
    return ideal_link(gbps(), traffic.setup.link, packets(), log_);
  }

  [[nodiscard]] nlohmann::json settings_of_replay() const {
    auto settings = nlohmann::json::parse(traffic.replay->metadata().settings, nullptr, false);
    return settings.is_object() ? std::move(settings) : nlohmann::json::object();
  }

  [[nodiscard]] double gbps() const {
    return traffic.setup.link.speed.gbps != 0 ? traffic.setup.link.speed.gbps : kDefaultGbps;
  }

  // A card in a guest is always on a busy link.
  [[nodiscard]] sim::PacketSourceFactory frames() const {
    if (traffic.replay) return packets();
    const sim::TrafficOptions endless{.seed = traffic.setup.bench.seed,
                                      .packets = traffic.is_dark ? 0 : UINT64_MAX,
                                      .speed = traffic.setup.link.speed};
    return [endless] { return ethernet::generate_traffic(endless); };
  }

  std::unique_ptr<sim::Stimulus> stimulus(Speed speed) {
    if (traffic.replays(ReplayFormat::kLanes) || traffic.is_dark)
      return transmit_lanes(speed, lanes());
    return transmit_frames(speed, traffic.setup.link, traffic.setup.bench.seed, frames(), log_);
  }

  sim::FrontEndRtl behind_macs() {
    const sim::LinkOptions& link = traffic.setup.link;
    const auto changes_lanes = [](const sim::DirectionOptions& one) {
      return one.delay_bits || one.inverted != 0 || one.reversed || one.order;
    };
    if (traffic.replays(ReplayFormat::kLanes) || link.bit_error_rate > 0 ||
        std::ranges::any_of(link.directions, changes_lanes)) {
      throw InputError(
          "at 100g the engine gets frames from a MAC, and no lanes: lane files, bit errors, skew "
          "and wiring need a rate of up to 40g");
    }
    return mac_rtl(std::make_shared<Macs>(link, traffic.setup.bench.seed, frames(), log_),
                   !traffic.is_dark);
  }

  ReplayLog log_;
};

}  // namespace

const sim::FrontEnd& sim_descriptor() {
  static const sim::FrontEnd kDescriptor{
      .protocol = hw::Protocol::kEthernet,
      .tapped = "Ethernet",
      .make_source = sim::make_source<LinkSource>,
      .timings = {sim::Timing::kKeep, sim::Timing::kPacked, sim::Timing::kFlood},
      .other_format = ReplayFormat::kLanes,
      .prepare = prepare_frame,
      .has_own_image = true,
      .lacks_traffic =
          "the simulated link needs --replay FILE, which 'ibscope generate --protocol ethernet' "
          "makes"};
  return kDescriptor;
}

}  // namespace ibscope::ethernet
