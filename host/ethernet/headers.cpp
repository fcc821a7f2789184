// Where a frame has its headers. rtl/eth finds the same places.
#include "ibscope/protocol/roce.hpp"
#include "network.hpp"
#include "tunnels.hpp"

namespace ibscope::ethernet {
namespace {

using protocol::Header;
using protocol::Layout;
using protocol::read_field;

void place_link_headers(Bytes frame, std::uint32_t start, Layout& layout) {
  const auto type_before = [frame](std::uint32_t end) { return type_at(frame, end - 2); };
  std::uint32_t at = start + kEthBytes;
  std::uint32_t type = type_before(at);
  layout.place(kEth, start);
  layout.place(type >= kLeastType || type == 0 ? kEthType : kEthLength, at - kEthTypeBytes);
  for (std::uint32_t tags = 0; tags < kMostTags && is_tag(type); ++tags) {
    if (type != kTypeServiceVlan) layout.place(layout.has(kVlan) ? kInnerVlan : kVlan, at);
    if (type == kTypeServiceVlan && !layout.has(kIeee8021ad)) layout.place(kIeee8021ad, at);
    at += kVlanBytes;
    type = type_before(at);
  }
}

[[gnu::flatten]] void place_classified(const Record& record, Layout& layout) {
  layout.place(Header::kFrame, 0);
  if (const auto start = link_header_at(record)) place_link_headers(record.bytes, *start, layout);

  const std::uint32_t at = record.network_at;
  const std::uint32_t type = record.network_type;
  const Bytes network = record.bytes.subspan(std::min<std::size_t>(at, record.bytes.size()));
  if (type == kTypeIpv4) layout.place(kIp, at);
  if (type == kTypeIpv6) layout.place(kIpv6, at);
  if (type == kTypeMacControl) layout.place(kMacc, at);
  if (type == kTypeRoce) layout.place(Header::kGrh, at);
  const std::uint32_t udp = udp_offset(type, network);
  if (udp != 0) layout.place(kUdp, at + udp);
  if (!record.is_roce()) return;

  // A GRH has the shape of an IPv6 header.
  const std::uint32_t length =
      type == kTypeIpv4 ? read_field(network, kIpLen) : kIpv6Bytes + read_field(network, kIpv6Plen);
  layout.place_transport(at + (udp != 0 ? udp + kUdpBytes : kIpv6Bytes), at + length);
}

}  // namespace

std::uint32_t udp_offset(std::uint32_t type, Bytes packet) {
  if (type == kTypeIpv6) return read_field(packet, kIpv6Nxt) == kProtocolUdp ? kIpv6Bytes : 0;
  if (type != kTypeIpv4 || read_field(packet, kIpProto) != kProtocolUdp) return 0;
  const std::uint32_t bytes = read_field(packet, kIpHdrLen) / 4 * 4;
  const bool is_fragment =
      read_field(packet, kIpFlagsMf) != 0 || read_field(packet, kIpFragOffset) != 0;
  return bytes >= kIpBytes && !is_fragment ? bytes : 0;
}

void place_headers(const Record& record, Layout& layout) {
  if (!record.is_packet()) return;
  if (record.carrier != Carrier::kNative) return place_classified(record, layout);
  // A device does not say what its frames carry.
  Record classified = record;
  classify(classified);
  place_classified(classified, layout);
}

}  // namespace ibscope::ethernet
