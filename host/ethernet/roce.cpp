#include "ibscope/protocol/roce.hpp"

#include <zlib.h>

#include <algorithm>

#include "ibscope/protocol/crc.hpp"
#include "network.hpp"
#include "tunnels.hpp"

namespace ibscope::ethernet {
namespace {

using protocol::Header;
using protocol::kIcrcBytes;
using protocol::Layout;

// The largest MTU, and room for any headers.
constexpr std::size_t kLongestRocePacket = 4096 + 256;
constexpr std::uint32_t kBthBytes = protocol::info(Header::kBth).bytes;
static_assert(kIpv6Bytes == protocol::info(Header::kGrh).bytes);

// A packet is RoCE if it has all that comes before the BTH.
Carrier carrier_of(const Nested& packet) {
  const Bytes header = packet.header();
  if (packet.ether_type == kTypeRoce)
    return header.size() >= kIpv6Bytes ? Carrier::kRoceV1 : Carrier::kOther;
  const std::uint32_t udp = udp_offset(packet.ether_type, header);
  if (udp == 0 || header.size() < udp + kUdpBytes ||
      protocol::read_field(header.subspan(udp), kUdpDstport) != kRocePort)
    return Carrier::kOther;
  return packet.ether_type == kTypeIpv4 ? Carrier::kRoceIpv4 : Carrier::kRoceIpv6;
}

void take_network(const Nested& packet, Record& record) {
  record.carrier = carrier_of(packet);
  record.network_at = static_cast<std::uint16_t>(packet.at);
  record.network_type = packet.ether_type;
  record.mirrored_at = static_cast<std::uint16_t>(packet.mirrored_at);
}

// Where the IP header or the GRH says that the packet ends.
std::size_t claimed_end(const Record& record) {
  const Bytes network = record.bytes.subspan(record.network_at);
  return record.network_at + (record.carrier == Carrier::kRoceIpv4
                                  ? protocol::read_field(network, kIpLen)
                                  : kIpv6Bytes + protocol::read_field(network, kIpv6Plen));
}

// Whether a packet that claims more than its `present` bytes was sent that long. It was not if
// its lengths disagree or are impossible, or if those bytes end in their own ICRC.
bool was_sent_longer(const Record& record, std::size_t present) {
  const Layout layout(record);
  const std::size_t bth_at = layout.offset(Header::kBth);
  const std::size_t least = bth_at + kBthBytes + kIcrcBytes;
  const std::size_t end = layout.end();
  if (end < least || (end - least) % 4 != 0 || end - record.network_at > kLongestRocePacket)
    return false;
  if (layout.has(kUdp) &&
      protocol::read_field(layout.from(kUdp), kUdpLength) != end - layout.offset(kUdp))
    return false;
  return present < least || !protocol::roce_icrc_holds(record, layout, present);
}

}  // namespace

void classify(Record& record) {
  Nested packet{record.bytes};
  enter_ethernet(packet);
  skip_vlan_tags(packet, kMostTags);
  record.has_link_header = true;
  take_network(packet, record);
}

void find_roce(Record& record, std::uint16_t type, std::size_t at, const protocol::Captured& how) {
  const std::size_t before_fcs =
      record.original_length - std::min(how.crc_bytes, record.original_length);
  Nested packet{record.bytes.first(std::min(record.bytes.size(), before_fcs)), type, at};
  skip_vlan_tags(packet);
  take_network(packet, record);
  for (int tunnels = 0;
       !record.is_roce() && how.enters_tunnels && tunnels < kMostTunnels && enter_tunnel(packet);
       ++tunnels) {
    skip_vlan_tags(packet);
    const bool is_mirrored = packet.mirrored_at != record.mirrored_at && !packet.header().empty();
    if (is_mirrored || carrier_of(packet) != Carrier::kOther) take_network(packet, record);
  }
  record.is_unwrapped = record.network_at > at + std::size_t{kMostTags} * kVlanBytes;
  if (!record.is_roce()) return;

  // A mirror that cuts frames makes new, whole frames of them, so only the headers show the cut.
  const std::size_t end = claimed_end(record);
  if (end > packet.frame.size() &&
      (end > before_fcs || packet.frame.size() < record.bytes.size()) &&
      was_sent_longer(record, packet.frame.size())) {
    record.bytes = packet.frame;
    record.original_length = std::max(record.original_length, static_cast<std::uint32_t>(end));
  }
}

std::uint32_t frame_check_sequence(Bytes frame) {
  return static_cast<std::uint32_t>(crc32_z(0, frame.data(), frame.size()));
}

void write_icrc(std::span<std::uint8_t> frame, std::size_t from) {
  Record record{.bytes = frame,
                .original_length = static_cast<std::uint32_t>(frame.size()),
                .protocol = hw::Protocol::kEthernet};
  classify(record);
  if (!record.is_roce()) return;
  const Layout layout(record);
  const std::size_t end = layout.end();
  if (end > frame.size() || end < layout.offset(Header::kBth) + kBthBytes + kIcrcBytes) return;
  const std::uint32_t icrc = protocol::roce_icrc(record, layout, end);
  for (std::size_t at = std::max(from, end - kIcrcBytes); at < end; ++at)
    frame[at] = static_cast<std::uint8_t>(icrc >> 8 * (at + kIcrcBytes - end));
}

}  // namespace ibscope::ethernet

ibscope::Bytes ibscope::protocol::roce_addresses(const Record& record) {
  if (!record.is_roce()) return {};
  const HeaderField& source =
      record.carrier == Carrier::kRoceIpv4 ? ethernet::kIpSrc : ethernet::kIpv6Src;
  return record.bytes.subspan(record.network_at + source.bit / 8, 2 * source.bits / 8);
}
