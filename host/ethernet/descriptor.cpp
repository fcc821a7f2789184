#include <fmt/format.h>

#include "ibscope/protocol/crc.hpp"
#include "network.hpp"

namespace ibscope::ethernet {
namespace {

std::vector<protocol::Field> fields() {
  std::vector<protocol::Field> all(kFields.begin(), kFields.end());
  all.push_back(protocol::flag_for("pfc", protocol::Guard::of(kMaccOpcode, kOpcodePfc)));
  all.push_back(protocol::flag_for("pause", protocol::Guard::of(kMaccOpcode, kOpcodePause)));
  all.push_back(
      {"error.fcs", Format::kFlag, {Source::kError, kEth, error_bit(hw::Error::kVcrc), 1}});
  all.push_back(
      {"error.parity", Format::kFlag, {Source::kError, kEth, error_bit(hw::Error::kDisparity), 1}});
  return all;
}

auto error_names() {
  std::array<std::string_view, hw::kErrorNames.size()> names{};
  names[static_cast<std::size_t>(hw::Error::kVcrc)] = "fcs";
  names[static_cast<std::size_t>(hw::Error::kDisparity)] = "parity";
  return names;
}

std::uint8_t check_carried(Record& record) {
  classify(record);
  const std::uint8_t errors = protocol::check_packet(record);
  record.carrier = Carrier::kNative;
  return errors;
}

double gbps(const hw::LinkState& link) {
  const std::uint32_t named = kRatesGbps[static_cast<std::size_t>(link.rate)];
  return link.wide && named * kLanes == kMacGbps ? kMacGbps : named;
}

// "lane 2 has" or "lanes 1, 2, 3 have".
std::string lanes_have(const hw::LinkState& link) {
  std::vector<std::uint32_t> lanes;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if ((link.inverted >> lane & 1) != 0) lanes.push_back(lane);
  }
  return lanes.size() == 1 ? fmt::format("lane {} has", lanes.front())
                           : fmt::format("lanes {} have", fmt::join(lanes, ", "));
}

std::string obstacle_text(const hw::LinkState& link) {
  switch (link.obstacle) {
    case hw::Obstacle::kNoSignal:
      return lanes_have(link) + " no signal";
    case hw::Obstacle::kNoBlockLock:
      return lanes_have(link) + " no block lock";
    case hw::Obstacle::kNoMarkers:
      return lanes_have(link) + " no alignment marker";
    case hw::Obstacle::kRepeatedLane:
      return lanes_have(link) + " the same alignment marker";
    case hw::Obstacle::kSkew:
      return fmt::format("the lanes are more than {} ns apart", kMaxSkewNs);
    default:
      return "the blocks do not descramble";
  }
}

std::string describe_link(const hw::LinkState& link) {
  if (link.overrun) return "down, its clock is too fast";
  if (!link.up)
    return link.obstacle == hw::Obstacle::kNone ? "down" : "down: " + obstacle_text(link);
  return fmt::format("{}{}{}", gbps(link) > 0 ? fmt::format("{}GBASE-R", gbps(link)) : "up",
                     link.local_fault ? ", local fault" : "",
                     link.remote_fault ? ", remote fault" : "");
}

std::string_view likely_cause(const hw::LinkState& link) {
  constexpr std::uint8_t kAllButLane0 = 0b1110;
  switch (link.obstacle) {
    case hw::Obstacle::kNoSignal:
      return link.inverted == kAllButLane0 ? "The rate may be wrong: 10g and 25g have one lane"
                                           : "";
    case hw::Obstacle::kNoBlockLock:
      return "That is noise, a signal of another rate, or no 64b/66b code";
    case hw::Obstacle::kNoMarkers:
      return "Markers come every 105 us on a link of 40g, unless a lane is inverted";
    case hw::Obstacle::kBadBlocks:
      return link.wide ? ""
                       : "The rate may be wrong, since one lane of 40g looks like that. So does an "
                         "inverted lane";
    default:
      return "";
  }
}

}  // namespace

const protocol::FrontEnd& host_descriptor() {
  static const protocol::FrontEnd kDescriptor{
      .name = "ethernet",
      .title = "Ethernet",
      .protocol = hw::Protocol::kEthernet,
      .link_type = kLinkType,
      .frames_show_direction = true,
      // The last three are raw IP.
      .public_link_types = {kLinkType, kLinkTypeCooked, kLinkTypeCooked2, 101, 228, 229},
      .read_captured = read_captured,
      .place_headers = place_headers,
      .fields = fields(),
      .first_header = kEth,
      .check_carried = check_carried,
      .carries_transport = true,
      .is_padded = true,
      .own_error_names = error_names(),
      .framing_bytes = kFramingBytes,
      .line_bits_per_bit = double{kBlockBits} / (8 * kBlockBytes),
      .describe_link = describe_link,
      .gbps = gbps,
      .likely_cause = likely_cause};
  return kDescriptor;
}

}  // namespace ibscope::ethernet
