#include "ibscope/protocol/roce.hpp"

#include <algorithm>

#include "ibscope/protocol/packet.hpp"

namespace ibscope::protocol {
namespace {

constexpr std::uint16_t kEtherRoce = 0x8915;
constexpr std::array<std::uint16_t, 3> kVlanTypes{0x8100, 0x88A8, 0x9100};
constexpr int kMostVlanTags = 8;
constexpr std::uint16_t kRocePort = 4791;
constexpr std::uint8_t kUdp = 17;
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

}  // namespace

void find_roce(Record& record, std::uint16_t ether_type, std::size_t at) {
  const Bytes frame = record.bytes;
  for (int tags = 0; tags < kMostVlanTags && at + 4 <= frame.size() &&
                     std::ranges::count(kVlanTypes, ether_type) != 0;
       ++tags, at += 4) {
    ether_type = load_big<std::uint16_t>(&frame[at + 2]);
  }
  record.carrier = carrier_of(ether_type, frame.subspan(std::min(at, frame.size())));
  record.network_at = static_cast<std::uint8_t>(at);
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
