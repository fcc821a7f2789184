#include "rtl/eth/frames.hpp"

#include <numeric>

#include "ethernet/bench/rtl.hpp"

namespace ibscope::testing {
namespace {

using namespace ethernet;
using protocol::Header;
using Buffer = std::vector<std::uint8_t>;

// Adds a header with a few different values in each byte, and gives a function that sets a field.
auto add_header(Buffer& frame, std::size_t bytes, Random& random) {
  const std::size_t at = frame.size();
  for (std::size_t i = 0; i < bytes; ++i)
    frame.push_back(
        static_cast<std::uint8_t>(random.chance(0.8) ? random.below(2) : random.bits()));
  return [&frame, at](const protocol::HeaderField& field, protocol::Value value) {
    protocol::write_bits(std::span(frame).subspan(at), field.bit, field.bits, value);
  };
}

void set_type(Buffer& frame, std::uint64_t type) {
  store_big(&frame[frame.size() - 2], static_cast<std::uint16_t>(type));
}

void add_roce(Buffer& frame, const Packet& packet, Random& random) {
  const protocol::Layout layout(packet.kind, packet.bytes);
  const auto of_lrh = [&packet](const protocol::HeaderField& field) {
    return protocol::read_field(packet.bytes, field);
  };
  Bytes rest = layout.from(Header::kBth);
  rest = rest.first(rest.size() - std::min<std::size_t>(rest.size(), protocol::kVcrcBytes));
  const std::uint32_t type =
      random.pick(std::array{kTypeIpv4, kTypeIpv4, kTypeIpv4, kTypeIpv6, kTypeRoce});
  const std::size_t udp_bytes = type == kTypeRoce ? 0 : kUdpBytes;
  const std::uint64_t next = random.chance(0.95) ? kProtocolUdp : 6;
  set_type(frame, type);
  if (type == kTypeIpv4) {
    const std::size_t bytes = kIpBytes + (random.chance(0.3) ? 4 * random.below(11) : 0);
    const auto set = add_header(frame, bytes, random);
    set(kIpHdrLen, bytes);
    set(kIpVersion, of_lrh(protocol::kLrhSl));
    set(kIpId, of_lrh(protocol::kLrhDlid));
    set(kIpLen, bytes + udp_bytes + rest.size());
    set(kIpFlagsMf, random.chance(0.02));
    set(kIpFragOffset, random.chance(0.02) ? 1U << random.below(13) : 0);
    set(kIpProto, next);
  } else {
    const auto set = add_header(frame, kIpv6Bytes, random);
    set(kIpv6Plen, udp_bytes + rest.size());
    set(kIpv6Nxt, next);
  }
  if (udp_bytes != 0) {
    const auto set = add_header(frame, udp_bytes, random);
    set(kUdpSrcport, of_lrh(protocol::kLrhSlid));
    set(kUdpDstport, kRocePort + random.chance(0.03));
  }
  frame.insert(frame.end(), rest.begin(), rest.end());
  write_icrc(frame);
  if (random.chance(0.1)) add_header(frame, random.below(20), random);
}

void add_other(Buffer& frame, Random& random) {
  set_type(frame, random.pick(std::array{kTypeMacControl, kTypeMacControl, kTypeArp, 46U, 0U}));
  add_header(frame, 46, random)(kMaccOpcode, random.chance(0.5) ? kOpcodePfc : kOpcodePause);
}

}  // namespace

EthernetRig::EthernetRig(std::uint32_t rate, std::uint64_t seed) : Rig(seed), gbps(rate) {
  tapped = hw::Protocol::kEthernet;
  ideal_link_for = [this](sim::PacketSourceFactory frames) {
    return ethernet::ideal_link(gbps, link, std::move(frames), log);
  };
  front_end_for = [this](sim::PacketSourceFactory frames) {
    if (gbps == kMacGbps)
      return mac_rtl(std::make_shared<Macs>(link, board.seed, std::move(frames), log));
    const Speed speed = Speed::of(gbps).value();
    return rtl(speed, transmit_frames(speed, link, board.seed, std::move(frames), log));
  };
}

std::uint64_t EthernetRig::wire_ns(std::size_t bytes) const {
  return 8 * (bytes + kFramingBytes) / gbps;
}

std::uint32_t number_of(const Saved& roce_frame) {
  const Bytes bth = Bytes(roce_frame.bytes).subspan(kEthBytes + kIpBytes + kUdpBytes);
  return static_cast<std::uint32_t>(protocol::read_field(bth, protocol::kBthPsn));
}

void expect_good_frames(const std::vector<Saved>& recorded, const Packets& sent) {
  ASSERT_EQ(recorded.size(), sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) {
    const Saved& frame = recorded[i];
    ASSERT_TRUE(frame.errors == 0 && frame.dir == sent[i].dir && frame.bytes == sent[i].bytes)
        << frame;
  }
}

Packet roce_frame(std::size_t bytes, std::uint32_t number) {
  Packet frame{.dir = static_cast<std::uint8_t>(number % 2),
               .time_ns = sim::TrafficOptions{}.start_ns,
               .bytes = Buffer(bytes)};
  constexpr std::size_t kUdpAt = kEthBytes + kIpBytes, kBthAt = kUdpAt + kUdpBytes;
  std::iota(frame.bytes.begin() + kBthAt + 12, frame.bytes.end(),
            static_cast<std::uint8_t>(number));
  const auto set = [&frame](std::size_t at, const protocol::HeaderField& field,
                            std::uint64_t value) {
    protocol::write_bits(std::span(frame.bytes).subspan(at), field.bit, field.bits, value);
  };
  set(kEthBytes - kEthTypeBytes, kEthTypeField, kTypeIpv4);
  set(kEthBytes, kIpHdrLen, kIpBytes);
  set(kEthBytes, kIpLen, (bytes - kEthBytes) / 4 * 4);
  set(kEthBytes, kIpProto, kProtocolUdp);
  set(kUdpAt, kUdpDstport, kRocePort);
  set(kBthAt, protocol::kBthOpcode, protocol::kUcSendOnly);
  set(kBthAt, protocol::kBthPsn, number);
  write_icrc(frame.bytes);
  return frame;
}

Packets as_frames(const Packets& packets, Random& random, double damaged_share) {
  Packets frames;
  for (const Packet& packet : packets) {
    Packet& frame = frames.emplace_back(Packet{.dir = packet.dir, .time_ns = packet.time_ns});
    add_header(frame.bytes, kEthBytes, random);
    for (int tags = 0; tags < 3 && random.chance(0.35); ++tags) {
      set_type(frame.bytes,
               random.pick(std::array{kTypeVlan, kTypeVlan, kTypeServiceVlan, kTypeOldVlan}));
      add_header(frame.bytes, kVlanBytes, random);
    }
    packet.kind == Kind::kDataPacket ? add_roce(frame.bytes, packet, random)
                                     : add_other(frame.bytes, random);
    frame.bytes.resize(std::max<std::size_t>(frame.bytes.size(), kShortestFrame));
    if (random.chance(damaged_share / 3))
      frame.bytes.resize(random.between(kShortestRecorded, frame.bytes.size()));
    if (random.chance(damaged_share / 3))
      frame.bytes[random.below(frame.bytes.size())] ^=
          static_cast<std::uint8_t>(1U << random.below(8));
    frame.marked_bad = random.chance(damaged_share / 3);
  }
  return frames;
}

std::string for_ethernet(std::string trigger) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kNames{
      {{"lrh.slid", "udp.srcport"},
       {"lrh.dlid", "ip.id"},
       {"lrh.sl", "ip.version"},
       {"lrh.vl", "bth.tver"},
       {"link", "macc"},
       {"error.lpcrc", "error.fcs"}}};
  for (const auto& [old_name, name] : kNames) {
    for (std::size_t at = 0; (at = trigger.find(old_name, at)) != std::string::npos;)
      trigger.replace(at, old_name.size(), name);
  }
  return trigger;
}

std::vector<Saved> ideal_records(const Packets& frames) {
  ReplayLog log;
  const auto link = ideal_link(
      kDefaultGbps, {}, [&frames] { return std::make_unique<sim::PacketList>(frames); }, log)();
  std::vector<Saved> records;
  for (Record record; link->next(record) && record.kind != Kind::kEnd;) {
    if (record.is_packet()) records.emplace_back(record);
  }
  return records;
}

}  // namespace ibscope::testing
