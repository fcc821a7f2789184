#include "ethernet/traffic.hpp"
#include "front_end_hooks.hpp"
#include "ibscope/protocol/ethernet_tables.hpp"
#include "ibscope/units.hpp"

namespace ibscope::ethernet {
namespace {

using capture::parse_between;

// No frame is shorter than a nanosecond, and the sums of such times must not overflow.
std::uint64_t parse_pause_time(std::string_view text, std::uint64_t least_ns = 1) {
  constexpr std::uint64_t kHourNs = 3'600'000'000'000;
  const std::uint64_t time_ns = parse_time_ns(text);
  if (time_ns < least_ns || time_ns > kHourNs) {
    throw InputError(fmt::format("{} is not between {} ns and an hour", in_quotes(text), least_ns));
  }
  return time_ns;
}

class RoceMaker final : public cli::TrafficMaker {
 public:
  [[nodiscard]] hw::Protocol protocol() const override { return hw::Protocol::kEthernet; }

  capture::Options options() override {
    PausePlan& pauses = roce_.pauses;
    return capture::Options()
        .option("roce", "ipv4|ipv6|v1", "RoCE v2 over IPv4 or IPv6, or RoCE v1 (default ipv4)",
                [this](const auto& text) { parse_carrier(text); })
        .option("vlan", "ID[,ID]", "One VLAN tag, or two with the outer one first",
                [this](const auto& text) { parse_vlans(text); })
        .option("priority", "N", "Of the traffic and its pauses. The DSCP is 8 N + 2 (default 3)",
                [this](const auto& text) {
                  roce_.priority = static_cast<std::uint8_t>(parse_between(text, 0, 7));
                })
        .option("pause", "TIME/EVERY", "Pause direction 0 for so long, such as 20us/100us",
                [this](const auto& text) { parse_pauses(text); })
        .option("pause-storm", "TIME[@START]", "One long pause, such as 5ms (default start 100us)",
                [this](const auto& text) { parse_storm(text); })
        .flag("link-pause", "Pause the whole link, in place of one priority with PFC",
              pauses.is_of_whole_link)
        .flag("ignore-pauses", "The senders go on while they are paused", pauses.is_ignored);
  }

  [[nodiscard]] bool has(sim::Activity activity) const override {
    return activity != sim::kCredit && activity != sim::kMad;
  }

  std::unique_ptr<sim::PacketSource> start(const sim::TrafficOptions& traffic,
                                           cli::Json& settings) const override {
    const PausePlan& pauses = roce_.pauses;
    if ((pauses.is_of_whole_link || pauses.is_ignored) && pauses.length_ns == 0 && !pauses.storm)
      throw InputError("--link-pause and --ignore-pauses need --pause or --pause-storm");
    if (traffic.speed.has_named_rate || traffic.speed.lanes != sim::LinkSpeed().lanes)
      throw InputError("Ethernet has a --rate such as 25g or 100g, and no --width");
    settings["gbps"] = traffic.speed.gbps > 0 ? traffic.speed.gbps : kDefaultGbps;
    return generate_traffic(traffic, roce_);
  }

  [[nodiscard]] Record to_record(const sim::Packet& packet) const override {
    return record_of_generated(packet);
  }

 private:
  void parse_carrier(std::string_view text) {
    constexpr std::array<std::string_view, 3> kNames{"ipv4", "ipv6", "v1"};
    constexpr std::array kCarriers{Carrier::kRoceIpv4, Carrier::kRoceIpv6, Carrier::kRoceV1};
    roce_.carrier = kCarriers[capture::parse_choice(text, kNames)];
  }

  void parse_vlans(std::string_view text) {
    constexpr std::uint64_t kLastVlan = 4094;
    const auto ids = split(text, ',');
    if (ids.size() > kMostTags) throw InputError("give one or two VLANs");
    roce_.vlans.clear();
    for (const std::string_view id : ids)
      roce_.vlans.push_back(static_cast<std::uint16_t>(parse_between(id, 0, kLastVlan)));
  }

  void parse_pauses(std::string_view text) {
    const auto parts = split(text, '/');
    if (parts.size() != 2)
      throw InputError(fmt::format("{} is not TIME/EVERY, such as 20us/100us", in_quotes(text)));
    roce_.pauses.length_ns = parse_pause_time(parts[0]);
    roce_.pauses.period_ns = parse_pause_time(parts[1]);
  }

  void parse_storm(std::string_view text) {
    constexpr std::uint64_t kUsualStartNs = 100'000;
    const std::size_t at = text.find('@');
    const std::uint64_t from_ns =
        at == std::string_view::npos ? kUsualStartNs : parse_pause_time(text.substr(at + 1), 0);
    roce_.pauses.storm = {from_ns, from_ns + parse_pause_time(text.substr(0, at))};
  }

  RoceOptions roce_;
};

}  // namespace

const cli::FrontEnd& cli_descriptor() {
  static constexpr cli::FrontEnd kFrontEnd{
      .traffic_maker = []() -> std::unique_ptr<cli::TrafficMaker> {
        return std::make_unique<RoceMaker>();
      }};
  return kFrontEnd;
}

}  // namespace ibscope::ethernet
