#include "ibscope/protocol/roce.hpp"

#include <algorithm>

#include "ibscope/protocol/crc.hpp"
#include "ibscope/protocol/packet.hpp"
#include "tunnels.hpp"

namespace ibscope::protocol {
namespace {

constexpr std::uint16_t kEtherRoce = 0x8915;
constexpr std::uint16_t kRocePort = 4791;
// The largest MTU, and room for any headers.
constexpr std::size_t kLongestRocePacket = 4096 + 256;
// An IPv6 header has the shape of a GRH.
static_assert(kIpv6Bytes == info(Header::kGrh).bytes);

Carrier carrier_of(std::uint16_t ether_type, Bytes header) {
  const auto is_to_roce_port = [header](std::size_t udp_at) {
    return header.size() >= udp_at + kUdpBytes &&
           load_big<std::uint16_t>(&header[udp_at + 2]) == kRocePort;
  };
  if (ether_type == kEtherRoce && header.size() >= kIpv6Bytes) return Carrier::kRoceV1;
  if (ether_type == kEtherIpv6 && is_to_roce_port(kIpv6Bytes) && header[6] == kUdp)
    return Carrier::kRoceIpv6;
  if (ether_type != kEtherIpv4 || header.size() < kIpv4Bytes) return Carrier::kOther;
  const std::size_t bytes = 4 * (header[0] & 0xF);
  const bool is_fragment = (load_big<std::uint16_t>(&header[6]) & 0x3FFF) != 0;
  return bytes >= kIpv4Bytes && header[9] == kUdp && !is_fragment && is_to_roce_port(bytes)
             ? Carrier::kRoceIpv4
             : Carrier::kOther;
}

// Where the IP header or the GRH says that the packet ends.
std::size_t claimed_end(const Record& record) {
  const std::uint8_t* const network = &record.bytes[record.network_at];
  return record.network_at + (record.carrier == Carrier::kRoceIpv4
                                  ? load_big<std::uint16_t>(network + 2)
                                  : kIpv6Bytes + load_big<std::uint16_t>(network + 4));
}

// Whether a packet that claims more than its `present` bytes was sent that long. It was not if
// its lengths disagree or are impossible, or if those bytes end in their own ICRC.
bool was_sent_longer(const Record& record, std::size_t present) {
  const Layout layout(record);
  const std::size_t bth_at = layout.offset(Header::kBth);
  const std::size_t least = bth_at + info(Header::kBth).bytes + kIcrcBytes;
  const std::size_t end = layout.end();
  if (end < least || (end - least) % 4 != 0 || end - record.network_at > kLongestRocePacket)
    return false;
  if (record.carrier != Carrier::kRoceV1 &&
      load_big<std::uint16_t>(&record.bytes[bth_at - 4]) != end - bth_at + kUdpBytes)
    return false;
  return present < least || !roce_icrc_holds(record, layout, present);
}

}  // namespace

void find_roce(Record& record, std::uint16_t ether_type, std::size_t at, std::size_t fcs_bytes) {
  const std::size_t before_fcs =
      record.original_length - std::min<std::size_t>(fcs_bytes, record.original_length);
  Nested packet{record.bytes.first(std::min(record.bytes.size(), before_fcs)), ether_type, at};
  int tunnels = 0;
  do {
    skip_vlan_tags(packet);
    record.carrier = carrier_of(packet.ether_type, packet.header());
  } while (!record.is_roce() && tunnels++ < kMostTunnels && enter_tunnel(packet));
  if (!record.is_roce()) return;
  record.network_at = static_cast<std::uint16_t>(packet.at);
  record.mirrored_at = static_cast<std::uint16_t>(packet.mirrored_at);

  // A mirror that cuts frames makes new, whole frames of them, so only the headers show the cut.
  const std::size_t end = claimed_end(record);
  if (end > packet.frame.size() &&
      (end > before_fcs || packet.frame.size() < record.bytes.size()) &&
      was_sent_longer(record, packet.frame.size())) {
    record.bytes = packet.frame;
    record.original_length = std::max(record.original_length, static_cast<std::uint32_t>(end));
  }

  // Such a capture has no sides, so the lower address counts as the first.
  const Bytes both = roce_addresses(record);
  record.dir =
      std::ranges::lexicographical_compare(both.last(both.size() / 2), both.first(both.size() / 2));
}

Bytes roce_addresses(const Record& record) {
  if (!record.is_roce()) return {};
  return record.carrier == Carrier::kRoceIpv4 ? record.bytes.subspan(record.network_at + 12U, 8)
                                              : record.bytes.subspan(record.network_at + 8U, 32);
}

}  // namespace ibscope::protocol
