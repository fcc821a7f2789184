#include "analysis/ipoib.hpp"

#include <fmt/core.h>
#include <net/if_arp.h>
#include <netinet/in.h>

#include <array>

#include "analysis/endpoint.hpp"
#include "ibscope/protocol/roce.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kHeaderBytes = 4;

std::string describe_ip(Bytes addresses, std::uint8_t next_header, Bytes rest) {
  const std::string from = Address::of(addresses.first(addresses.size() / 2)).text();
  const std::string to = Address::of(addresses.last(addresses.size() / 2)).text();
  if ((next_header == IPPROTO_TCP || next_header == IPPROTO_UDP) && rest.size() >= 4) {
    return fmt::format("{} {} port {} > {} port {}", next_header == IPPROTO_TCP ? "TCP" : "UDP",
                       from, load_big<std::uint16_t>(rest.data()), to,
                       load_big<std::uint16_t>(&rest[2]));
  }
  if ((next_header != IPPROTO_ICMP && next_header != IPPROTO_ICMPV6) || rest.empty())
    return fmt::format("IP {} > {} protocol {}", from, to, next_header);
  const bool is_v6 = next_header == IPPROTO_ICMPV6;
  return fmt::format("ICMP{} {} > {} {}", is_v6 ? "v6" : "", from, to,
                     icmp_type_name(rest[0], is_v6));
}

std::string describe_inside(std::uint16_t type, Bytes packet) {
  if (type == protocol::kEtherIpv4 && packet.size() >= protocol::kIpv4Bytes &&
      packet[0] >> 4 == 4) {
    const bool is_later_fragment = (load_big<std::uint16_t>(&packet[6]) & 0x1FFF) != 0;
    const std::size_t header = is_later_fragment
                                   ? packet.size()
                                   : std::min<std::size_t>(packet.size(), 4 * (packet[0] & 0xFU));
    return describe_ip(packet.subspan(12, 8), packet[9], packet.subspan(header));
  }
  if (type == protocol::kEtherIpv6 && packet.size() >= protocol::kIpv6Bytes && packet[0] >> 4 == 6)
    return describe_ip(packet.subspan(8, 32), packet[6], packet.subspan(protocol::kIpv6Bytes));
  // Each of ARP's two IP addresses follows a hardware address of 20 bytes.
  if (type == protocol::kEtherArp && packet.size() >= 56 &&
      load_big<std::uint16_t>(packet.data()) == ARPHRD_INFINIBAND) {
    const std::string sender = Address::of(packet.subspan(28, 4)).text();
    const std::string target = Address::of(packet.subspan(52, 4)).text();
    return packet[7] == ARPOP_REQUEST ? fmt::format("ARP {} asks for {}", sender, target)
                                      : fmt::format("ARP {} answers {}", sender, target);
  }
  return {};
}

}  // namespace

std::string icmp_type_name(std::uint8_t type, bool is_v6) {
  struct Name {
    bool is_v6;
    std::uint8_t type;
    std::string_view text;
  };
  constexpr std::array<Name, 14> kNames{{{false, 0, "echo reply"},
                                         {false, 3, "unreachable"},
                                         {false, 8, "echo request"},
                                         {false, 11, "time exceeded"},
                                         {true, 1, "unreachable"},
                                         {true, 2, "packet too big"},
                                         {true, 3, "time exceeded"},
                                         {true, 128, "echo request"},
                                         {true, 129, "echo reply"},
                                         {true, 133, "router solicitation"},
                                         {true, 134, "router advertisement"},
                                         {true, 135, "neighbour solicitation"},
                                         {true, 136, "neighbour advertisement"},
                                         {true, 143, "multicast listener report"}}};
  for (const Name& name : kNames) {
    if (name.is_v6 == is_v6 && name.type == type) return std::string(name.text);
  }
  return fmt::format("type {}", type);
}

std::string describe_ipoib(Bytes payload, bool assigned) {
  if (payload.size() < kHeaderBytes || (!assigned && load_big<std::uint16_t>(&payload[2]) != 0))
    return {};
  const auto type = load_big<std::uint16_t>(payload.data());
  const std::string inside = describe_inside(type, payload.subspan(kHeaderBytes));
  if (!inside.empty()) return "IPoIB " + inside;
  return assigned ? fmt::format("IPoIB type {:#06x}", type) : "";
}

}  // namespace ibscope::analysis
