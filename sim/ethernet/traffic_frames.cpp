#include "ethernet/traffic_frames.hpp"

#include "ibscope/protocol/ethernet.hpp"
#include "ibscope/protocol/roce.hpp"

namespace ibscope::ethernet {
namespace {

// Appends headers to a frame, and sets the fields of the latest.
class FrameBuilder {
 public:
  FrameBuilder(std::uint64_t to, std::uint32_t from_host) {
    add(kEthBytes).set(kEthDst, to).set(kEthSrc, mac_of(from_host));
  }

  static std::uint64_t mac_of(std::uint32_t host) { return 0x020000000000U + host; }

  // The header before, which is the first or a tag, ends with the type of this one.
  FrameBuilder& add(std::uint32_t type, std::size_t bytes) {
    store_big(&bytes_[bytes_.size() - 2], static_cast<std::uint16_t>(type));
    return add(bytes);
  }
  FrameBuilder& add(std::size_t bytes) {
    header_at_ = bytes_.size();
    bytes_.resize(header_at_ + bytes);
    return *this;
  }
  FrameBuilder& set(const protocol::HeaderField& field, protocol::Value value) {
    protocol::write_bits(header(), field.bit, field.bits, value);
    return *this;
  }
  std::span<std::uint8_t> header() { return std::span(bytes_).subspan(header_at_); }

  std::vector<std::uint8_t> padded() {
    bytes_.resize(std::max<std::size_t>(bytes_.size(), kShortestFrame));
    return std::move(bytes_);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t header_at_ = 0;
};

// Of an even number of bytes.
std::uint16_t internet_checksum(Bytes bytes, std::uint32_t sum = 0) {
  for (std::size_t at = 0; at < bytes.size(); at += 2) sum += load_big<std::uint16_t>(&bytes[at]);
  while (sum >> 16 != 0) sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<std::uint16_t>(~sum);
}

// Over IPv4 RoCE leaves the UDP checksum out, but IPv6 does not allow that. It covers the ICRC.
void write_udp_checksum(std::span<std::uint8_t> ipv6_packet) {
  const auto udp = ipv6_packet.subspan(kIpv6Bytes);
  const std::uint16_t checksum = internet_checksum(
      ipv6_packet.subspan(kIpv6Src.bit / 8), kProtocolUdp + static_cast<std::uint32_t>(udp.size()));
  store_big<std::uint16_t>(&udp[kUdpChecksum.bit / 8], checksum == 0 ? UINT16_MAX : checksum);
}

// The DSCP and the ECN bits. Priority 3 gives DSCP 26 and a CNP has 48, as is usual for RoCE.
std::uint32_t traffic_class_for(sim::Medium::Purpose purpose, const RoceOptions& options) {
  using enum sim::Medium::Purpose;
  constexpr std::uint32_t kEcnCapable = 2;
  constexpr std::uint32_t kCongested = 3;
  const std::uint32_t dscp =
      purpose == kNotification ? 8 * kCnpPriority : 8U * options.priority + 2;
  if (options.carrier == Carrier::kRoceV1) return dscp << 2;
  return dscp << 2 | (purpose == kMarked ? kCongested : kEcnCapable);
}

void add_network_header(FrameBuilder& frame, Carrier carrier, std::uint32_t traffic_class,
                        std::pair<std::uint32_t, std::uint32_t> hosts, std::size_t later_bytes) {
  constexpr std::uint32_t kHops = 64;
  constexpr std::uint32_t kNextHeaderIsBth = 0x1B;
  if (carrier == Carrier::kRoceIpv4) {
    constexpr std::uint32_t kNetwork = 10 << 24;
    frame.add(kTypeIpv4, kIpBytes).set(kIpVersion, 4).set(kIpHdrLen, kIpBytes);
    frame.set(kIpDsfield, traffic_class).set(kIpLen, kIpBytes + later_bytes).set(kIpFlagsDf, 1);
    frame.set(kIpTtl, kHops).set(kIpProto, kProtocolUdp);
    frame.set(kIpSrc, kNetwork + hosts.first).set(kIpDst, kNetwork + hosts.second);
    frame.set(kIpChecksum, internet_checksum(frame.header()));
    return;
  }
  // A GRH has the shape of an IPv6 header.
  const bool is_grh = carrier == Carrier::kRoceV1;
  const protocol::Value network = protocol::Value{is_grh ? 0xFE80U : 0xFD00U} << 112;
  frame.add(is_grh ? kTypeRoce : kTypeIpv6, kIpv6Bytes).set(kIpv6Version, 6);
  frame.set(kIpv6Tclass, traffic_class).set(kIpv6Plen, later_bytes).set(kIpv6Hlim, kHops);
  frame.set(kIpv6Nxt, is_grh ? kNextHeaderIsBth : kProtocolUdp);
  frame.set(kIpv6Src, network + hosts.first).set(kIpv6Dst, network + hosts.second);
}

// An adapter keeps one source port for a QP, and switches choose its path by that.
std::uint32_t source_port_for(std::uint32_t qp) {
  constexpr std::uint32_t kFirstDynamicPort = 0xC000;
  return kFirstDynamicPort | (qp & 0x3FFF);
}

}  // namespace

std::vector<std::uint8_t> roce_frame(Bytes infiniband_packet, sim::Medium::Purpose purpose,
                                     const RoceOptions& options) {
  using protocol::read_field;
  const bool is_cnp = purpose == sim::Medium::Purpose::kNotification;
  const std::uint32_t from = read_field(infiniband_packet, protocol::kLrhSlid);
  const std::uint32_t to = read_field(infiniband_packet, protocol::kLrhDlid);
  Bytes transport =
      protocol::Layout::of_base_headers(infiniband_packet).from(protocol::Header::kBth);
  transport = transport.first(transport.size() - protocol::kVcrcBytes);

  FrameBuilder frame(FrameBuilder::mac_of(to), from);
  for (std::size_t tag = 0; tag < options.vlans.size(); ++tag) {
    frame.add(tag + 1 < options.vlans.size() ? kTypeServiceVlan : kTypeVlan, kVlanBytes);
    frame.set(kVlanPriority, is_cnp ? kCnpPriority : options.priority);
    frame.set(kVlanId, options.vlans[tag]);
  }
  const std::size_t udp_bytes = options.carrier == Carrier::kRoceV1 ? 0 : kUdpBytes;
  add_network_header(frame, options.carrier, traffic_class_for(purpose, options), {from, to},
                     udp_bytes + transport.size());
  if (udp_bytes != 0) {
    frame.add(kUdpBytes).set(kUdpDstport, kRocePort).set(kUdpLength, udp_bytes + transport.size());
    frame.set(kUdpSrcport, source_port_for(read_field(transport, protocol::kBthDestqp)));
  }
  copy_bytes(transport, frame.add(transport.size()).header().data());
  if (is_cnp) frame.set(protocol::kBthOpcode, protocol::kCnpOpcode);
  std::vector<std::uint8_t> bytes = frame.padded();
  write_icrc(bytes);
  if (options.carrier == Carrier::kRoceIpv6)
    write_udp_checksum(std::span(bytes).last(kIpv6Bytes + kUdpBytes + transport.size()));
  return bytes;
}

std::vector<std::uint8_t> pause_frame(std::uint32_t host, std::uint16_t quanta,
                                      const RoceOptions& options) {
  constexpr std::uint64_t kMacControlGroup = 0x0180C2000001;
  FrameBuilder frame(kMacControlGroup, host);
  frame.add(kTypeMacControl, kMaccBytes);
  if (options.pauses.is_of_whole_link)
    return frame.set(kMaccOpcode, kOpcodePause).set(kMaccPauseTime, quanta).padded();
  frame.set(kMaccOpcode, kOpcodePfc).set(kMaccCbfcEnbv, 1U << options.priority);
  store_big(&frame.header()[kMaccCbfcPauseTimeC0.bit / 8 + 2 * options.priority], quanta);
  return frame.padded();
}

}  // namespace ibscope::ethernet
