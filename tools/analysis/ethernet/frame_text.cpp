#include "analysis/ethernet/frame_text.hpp"

#include <fmt/format.h>
#include <net/if_arp.h>
#include <netinet/in.h>

#include <utility>

#include "analysis/congestion/signs.hpp"
#include "analysis/ethernet/pause_frames.hpp"
#include "analysis/ipoib.hpp"
#include "ibscope/protocol/ethernet_tables.hpp"
#include "ibscope/text.hpp"

namespace ibscope::ethernet {
namespace {

constexpr std::uint32_t kTypeLldp = 0x88CC;

std::optional<protocol::Value> value_in(const protocol::Subject& frame,
                                        const protocol::HeaderField& field) {
  return read({Source::kHeader, field.header, field.bit, field.bits}, frame);
}

// What follows the Ethertype, and any tags.
Bytes network_bytes(const protocol::Subject& frame) {
  const Record& record = frame.record;
  return record.bytes.subspan(std::min<std::size_t>(record.network_at, record.bytes.size()));
}

// What an IP packet carries.
struct IpContents {
  std::uint8_t protocol = 0;
  Bytes bytes;  // Empty in a later fragment
  bool is_fragment = false;
};

std::optional<IpContents> ip_contents(const protocol::Subject& frame) {
  if (const Bytes ip = frame.layout.from(kIp); ip.size() >= kIpBytes) {
    const std::size_t header = std::max(protocol::read_field(ip, kIpHdrLen) / 4 * 4, kIpBytes);
    const bool is_later = protocol::read_field(ip, kIpFragOffset) != 0;
    return IpContents{static_cast<std::uint8_t>(protocol::read_field(ip, kIpProto)),
                      is_later ? Bytes() : ip.subspan(std::min(header, ip.size())),
                      is_later || protocol::read_field(ip, kIpFlagsMf) != 0};
  }
  const Bytes ip = frame.layout.from(kIpv6);
  if (ip.size() < kIpv6Bytes) return std::nullopt;
  IpContents contents{static_cast<std::uint8_t>(protocol::read_field(ip, kIpv6Nxt)),
                      ip.subspan(kIpv6Bytes)};
  // Multicast listeners send their ICMP behind hop-by-hop options.
  if (contents.protocol == IPPROTO_HOPOPTS && contents.bytes.size() >= 2) {
    const std::size_t options = std::size_t{8} * (contents.bytes[1] + 1);
    contents = {contents.bytes[0],
                contents.bytes.subspan(std::min(options, contents.bytes.size()))};
  }
  return contents;
}

std::string_view ip_protocol_name(std::uint8_t protocol) {
  constexpr std::array<std::pair<std::uint8_t, std::string_view>, 6> kNames{
      {{IPPROTO_TCP, "tcp"},
       {IPPROTO_UDP, "udp"},
       {IPPROTO_ICMP, "icmp"},
       {IPPROTO_ICMPV6, "icmpv6"},
       {IPPROTO_IGMP, "igmp"},
       {IPPROTO_GRE, "gre"}}};
  for (const auto& [number, name] : kNames) {
    if (number == protocol) return name;
  }
  return {};
}

std::string_view ether_type_name(std::uint32_t type) {
  constexpr std::array<std::pair<std::uint32_t, std::string_view>, 10> kNames{
      {{kTypeIpv4, "ipv4"},
       {kTypeIpv6, "ipv6"},
       {kTypeArp, "arp"},
       {kTypeLldp, "lldp"},
       {kTypeMacControl, "mac_control"},
       {0x8809, "slow_protocol"},
       {0x8847, "mpls"},
       {0x888E, "eapol"},
       {0x88E5, "macsec"},
       {0x88F7, "ptp"}}};
  for (const auto& [number, name] : kNames) {
    if (number == type) return name;
  }
  return {};
}

std::string tcp_flags_text(std::uint8_t flags) {
  constexpr std::array<std::string_view, 8> kNames{"fin", "syn", "rst", "psh",
                                                   "ack", "urg", "ece", "cwr"};
  std::string text;
  for (std::size_t bit = 0; bit < kNames.size(); ++bit) {
    if ((flags >> bit & 1) != 0) text.append(text.empty() ? "  " : " ").append(kNames[bit]);
  }
  return text;
}

std::string ip_text(const IpContents& ip) {
  constexpr std::size_t kTcpFlagsAt = 13;
  std::string text;
  if ((ip.protocol == IPPROTO_TCP || ip.protocol == IPPROTO_UDP) && ip.bytes.size() >= 4) {
    text = fmt::format("port {}>{}", load_big<std::uint16_t>(ip.bytes.data()),
                       load_big<std::uint16_t>(&ip.bytes[2]));
    if (ip.protocol == IPPROTO_TCP && ip.bytes.size() > kTcpFlagsAt)
      text += tcp_flags_text(ip.bytes[kTcpFlagsAt]);
  } else if ((ip.protocol == IPPROTO_ICMP || ip.protocol == IPPROTO_ICMPV6) && !ip.bytes.empty()) {
    text = analysis::icmp_type_name(ip.bytes[0], ip.protocol == IPPROTO_ICMPV6);
  } else if (ip_protocol_name(ip.protocol).empty()) {
    text = fmt::format("protocol {}", ip.protocol);
  }
  return ip.is_fragment ? text + (text.empty() ? "" : "  ") + "fragment" : text;
}

std::string arp_text(Bytes arp) {
  constexpr std::size_t kOperationAt = 6, kSenderAt = 14, kTargetAt = 24;
  if (arp.size() < kTargetAt + 4 || load_big<std::uint16_t>(arp.data()) != ARPHRD_ETHER) return {};
  const auto operation = load_big<std::uint16_t>(&arp[kOperationAt]);
  if (operation != ARPOP_REQUEST && operation != ARPOP_REPLY)
    return fmt::format("operation {}", operation);
  return fmt::format("{} {} {}", analysis::Address::of(arp.subspan(kSenderAt, 4)).text(),
                     operation == ARPOP_REQUEST ? "asks for" : "answers",
                     analysis::Address::of(arp.subspan(kTargetAt, 4)).text());
}

// The sender's name and port, and the priorities on which DCBX says that it has PFC.
std::string lldp_text(Bytes rest) {
  constexpr std::uint32_t kPortId = 2, kSystemName = 5, kOfAnOrganisation = 127;
  constexpr std::uint8_t kPortIsMac = 3, kPortIsNetworkAddress = 4;
  constexpr std::uint32_t kPfcConfiguration = 0x0080C20B;
  constexpr std::size_t kLongestName = 64;
  const auto quoted = [](Bytes name) {
    return in_quotes(text_of_bytes(name).substr(0, kLongestName));
  };
  std::vector<std::string> parts;
  for (std::uint32_t seen = 0; rest.size() >= 2 && rest[0] >> 1 != 0;) {
    const std::uint32_t type = rest[0] >> 1;
    const std::size_t size = load_big<std::uint16_t>(rest.data()) & 0x1FF;
    if (rest.size() < 2 + size) break;
    const Bytes value = rest.subspan(2, size);
    rest = rest.subspan(2 + size);
    const auto is_first = [&seen](std::uint32_t bit) {
      return (std::exchange(seen, seen | bit) & bit) == 0;
    };
    if (type == kSystemName && is_first(1)) parts.push_back("system " + quoted(value));
    if (type == kPortId && size > 1 && value[0] != kPortIsMac &&
        value[0] != kPortIsNetworkAddress && is_first(2))
      parts.push_back("port " + quoted(value.subspan(1)));
    if (type == kOfAnOrganisation && size >= 6 &&
        load_big<std::uint32_t>(value.data()) == kPfcConfiguration && is_first(4)) {
      std::vector<std::size_t> enabled;
      for (std::size_t priority = 0; priority < analysis::kPriorities; ++priority) {
        if ((value[5] >> priority & 1) != 0) enabled.push_back(priority);
      }
      parts.push_back(enabled.empty() ? "pfc off"
                                      : fmt::format("pfc on {}", fmt::join(enabled, ",")));
    }
  }
  return fmt::to_string(fmt::join(parts, "  "));
}

std::string mac_control_text(const protocol::Subject& frame) {
  std::vector<std::string> parts;
  for (const auto [priority, quanta] : pause_requests(frame)) {
    parts.push_back(
        (priority == analysis::Pause::kWholeLink ? "" : fmt::format("priority {} ", priority)) +
        (quanta == 0 ? "resume" : fmt::format("for {} quanta", quanta)));
  }
  const auto opcode = value_in(frame, kMaccOpcode);
  if (opcode && opcode != kOpcodePause && opcode != kOpcodePfc)
    return fmt::format("opcode {:#06x}", static_cast<std::uint32_t>(*opcode));
  return fmt::to_string(fmt::join(parts, ", "));
}

// Of the first of the fields that the frame has.
std::string address_text(const protocol::Subject& frame, const protocol::HeaderField& ipv4,
                         const protocol::HeaderField& ipv6, const protocol::HeaderField& mac) {
  std::string text;
  const bool has_ip = ip_contents(frame).has_value();
  for (const auto& [field, format] :
       {std::pair{&ipv4, Format::kIpv4}, {&ipv6, Format::kGid}, {&mac, Format::kMac}}) {
    const auto value = value_in(frame, *field);
    if (value && text.empty() && has_ip == (format != Format::kMac))
      protocol::append_number(text, format, *value);
  }
  return text;
}

}  // namespace

std::string_view frame_name(const protocol::Subject& frame) {
  const Record& record = frame.record;
  if (record.bytes.size() < record.network_at) return "short";
  if (value_in(frame, kMaccOpcode) == kOpcodePfc) return "pfc";
  if (value_in(frame, kMaccOpcode) == kOpcodePause) return "pause";
  if (const auto ip = ip_contents(frame); ip && !ip_protocol_name(ip->protocol).empty())
    return ip_protocol_name(ip->protocol);
  const std::string_view name = ether_type_name(record.network_type);
  return !name.empty() ? name : record.network_type < kLeastType ? "llc" : "ethernet";
}

std::string frame_source(const protocol::Subject& frame) {
  return address_text(frame, kIpSrc, kIpv6Src, kEthSrc);
}

std::string frame_destination(const protocol::Subject& frame) {
  return address_text(frame, kIpDst, kIpv6Dst, kEthDst);
}

std::string frame_contents(const protocol::Subject& frame) {
  constexpr std::uint8_t kSpanningTreeSap = 0x42;
  const std::uint32_t type = frame.record.network_type;
  const Bytes network = network_bytes(frame);
  if (frame.record.bytes.size() < frame.record.network_at) return {};
  if (const auto ip = ip_contents(frame)) return ip_text(*ip);
  if (type == kTypeMacControl) return mac_control_text(frame);
  if (type == kTypeArp) return arp_text(network);
  if (type == kTypeLldp) return lldp_text(network);
  if (type >= kLeastType)
    return ether_type_name(type).empty() ? fmt::format("type {:#06x}", type) : "";
  if (network.empty()) return {};
  return network[0] == kSpanningTreeSap ? "spanning tree" : fmt::format("sap {:#04x}", network[0]);
}

std::string frame_summary(const protocol::Subject& frame) {
  std::string line(frame_name(frame));
  if (const std::string from = frame_source(frame); !from.empty()) {
    // A MAC control frame always goes to the link's other end.
    line += frame.layout.has(kMacc) ? fmt::format("  from {}", from)
                                    : fmt::format("  {}>{}", from, frame_destination(frame));
  }
  if (const auto vlan = value_in(frame, kVlanId))
    line += fmt::format("  vlan {}", static_cast<std::uint32_t>(*vlan));
  if (const std::string contents = frame_contents(frame); !contents.empty())
    line += "  " + contents;
  return has_ce_mark(frame) ? line + "  CE" : line;
}

[[gnu::flatten]] bool has_ce_mark(const protocol::Subject& frame) {
  constexpr std::uint32_t kCongestionExperienced = 3;
  return value_in(frame, kIpDsfieldEcn) == kCongestionExperienced ||
         value_in(frame, kIpv6TclassEcn) == kCongestionExperienced;
}

}  // namespace ibscope::ethernet
