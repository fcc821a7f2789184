#include "tunnels.hpp"

#include <array>
#include <optional>

#include "network.hpp"

namespace ibscope::ethernet {
namespace {

constexpr std::uint8_t kGre = 47;
// The assigned port, and the one that Linux takes by default.
constexpr std::array<std::uint16_t, 2> kVxlanPorts{4789, 8472};

// Zero beyond the frame's end, which no tunnel takes for its own.
std::uint32_t number_at(const Nested& packet, std::size_t offset, std::uint32_t bytes) {
  return static_cast<std::uint32_t>(
      protocol::read_bits(packet.header(), static_cast<std::uint32_t>(8 * offset), 8 * bytes));
}

void end_after(Nested& packet, std::size_t bytes) {
  packet.frame = packet.frame.first(std::min(packet.frame.size(), packet.at + bytes));
}

// Both give the protocol of the payload. Of a fragmented packet, the first fragment is a cut copy.
std::optional<std::uint32_t> enter_ipv4(Nested& packet) {
  const std::uint32_t header_bytes = 4 * (number_at(packet, 0, 1) & 0xF);
  const bool is_later_fragment = (number_at(packet, 6, 2) & 0x1FFF) != 0;
  if (header_bytes < kIpBytes || is_later_fragment) return std::nullopt;
  const std::uint32_t next = number_at(packet, 9, 1);
  // A sender that leaves segmentation to its adapter writes no length.
  if (const std::uint32_t length = number_at(packet, 2, 2); length != 0) end_after(packet, length);
  packet.at += header_bytes;
  return next;
}

std::optional<std::uint32_t> enter_ipv6(Nested& packet) {
  constexpr std::uint32_t kHopByHop = 0, kRouting = 43, kFragment = 44, kDestination = 60;
  constexpr int kMostExtensions = 4;
  std::uint32_t next = number_at(packet, 6, 1);
  if (const std::uint32_t length = number_at(packet, 4, 2); length != 0)
    end_after(packet, kIpv6Bytes + length);
  packet.at += kIpv6Bytes;
  for (int extensions = 0; extensions < kMostExtensions; ++extensions) {
    if (next != kHopByHop && next != kRouting && next != kFragment && next != kDestination) break;
    if (next == kFragment && number_at(packet, 2, 2) >> 3 != 0) return std::nullopt;
    next = number_at(packet, 0, 1);
    packet.at += 8 + 8 * number_at(packet, 1, 1);
  }
  return next;
}

void enter_erspan3(Nested& packet) {
  constexpr std::uint32_t kIpFrame = 2;
  const std::uint32_t flags = number_at(packet, 10, 2);
  const bool has_subheader = (flags & 1) != 0;
  packet.at += has_subheader ? 20 : 12;
  packet.mirrored_at = packet.at;
  if ((flags >> 10 & 0x1F) != kIpFrame) return enter_ethernet(packet);
  packet.ether_type = type_of_ip(packet.header());
}

bool enter_gre(Nested& packet) {
  constexpr std::uint32_t kChecksum = 0x8000, kRouted = 0x4000, kKey = 0x2000, kSequence = 0x1000;
  constexpr std::uint32_t kVersion = 7;
  constexpr std::uint16_t kBridged = 0x6558, kErspan = 0x88BE, kErspan3 = 0x22EB;
  const std::uint32_t flags = number_at(packet, 0, 2);
  if ((flags & (kRouted | kVersion)) != 0) return false;
  packet.ether_type = static_cast<std::uint16_t>(number_at(packet, 2, 2));
  packet.at += 4 + 4 * std::popcount(flags & (kChecksum | kKey | kSequence));
  if (packet.ether_type == kErspan3) {
    enter_erspan3(packet);
  } else if (packet.ether_type == kErspan) {
    // Type II has a sequence number and a header of its own. Type I has neither.
    if ((flags & kSequence) != 0) packet.at += 8;
    packet.mirrored_at = packet.at;
    enter_ethernet(packet);
  } else if (packet.ether_type == kBridged) {
    enter_ethernet(packet);
  }
  return true;
}

}  // namespace

void enter_ethernet(Nested& packet) {
  packet.ether_type = static_cast<std::uint16_t>(number_at(packet, kEthBytes - 2, 2));
  packet.at += kEthBytes;
}

void skip_vlan_tags(Nested& packet, std::uint32_t most) {
  for (; most != 0 && is_tag(packet.ether_type); --most, packet.at += kVlanBytes) {
    packet.ether_type = static_cast<std::uint16_t>(number_at(packet, 2, 2));
  }
}

bool enter_tunnel(Nested& packet) {
  constexpr std::size_t kVxlanBytes = 8;
  const std::optional<std::uint32_t> next = packet.ether_type == kTypeIpv4   ? enter_ipv4(packet)
                                            : packet.ether_type == kTypeIpv6 ? enter_ipv6(packet)
                                                                             : std::nullopt;
  if (next == kGre) return enter_gre(packet);
  if (next != kProtocolUdp || std::ranges::count(kVxlanPorts, number_at(packet, 2, 2)) == 0)
    return false;
  packet.at += kUdpBytes + kVxlanBytes;
  enter_ethernet(packet);
  return true;
}

}  // namespace ibscope::ethernet
