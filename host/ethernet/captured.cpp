// Reads the frames of an ordinary network capture, with or without their Ethernet header.
#include <algorithm>

#include "ibscope/protocol/roce.hpp"
#include "network.hpp"

namespace ibscope::ethernet {
namespace {

// Nothing unless the frame is between two hosts that it names by their network addresses.
std::optional<std::uint8_t> side_by_network_addresses(const Record& record) {
  constexpr std::uint8_t kFirstIpv4Group = 224;
  const Bytes network =
      record.bytes.subspan(std::min<std::size_t>(record.network_at, record.bytes.size()));
  const auto side = [](Bytes from, Bytes to) {
    // Word by word, which for IPv4 is one comparison.
    std::size_t at = 0;
    const auto word_of = [&at](Bytes address) { return load_big<std::uint32_t>(&address[at]); };
    while (at + 4 < from.size() && word_of(from) == word_of(to)) at += 4;
    return static_cast<std::uint8_t>(word_of(to) < word_of(from));
  };
  if (const Bytes both = protocol::roce_addresses(record); !both.empty())
    return side(both.first(both.size() / 2), both.last(both.size() / 2));
  if (record.network_type == kTypeIpv4 && network.size() >= kIpBytes &&
      network[kIpDst.bit / 8] < kFirstIpv4Group)
    return side(network.subspan(kIpSrc.bit / 8, 4), network.subspan(kIpDst.bit / 8, 4));
  if (record.network_type == kTypeIpv6 && network.size() >= kIpv6Bytes &&
      network[kIpv6Dst.bit / 8] != 0xFF)
    return side(network.subspan(kIpv6Src.bit / 8, 16), network.subspan(kIpv6Dst.bit / 8, 16));
  constexpr std::size_t kArpSenderAt = 14, kArpTargetAt = 24;
  if (record.network_type == kTypeArp && network.size() >= kArpTargetAt + 4 &&
      !std::ranges::equal(network.subspan(kArpSenderAt, 4), network.subspan(kArpTargetAt, 4)))
    return side(network.subspan(kArpSenderAt, 4), network.subspan(kArpTargetAt, 4));
  return std::nullopt;
}

// A frame that was cut, by the capture or by a mirror, has lost the FCS that it had on the link.
bool has_bad_fcs(const Record& record) {
  const Bytes frame = record.bytes;
  return frame.size() == record.original_length && frame.size() >= kFcsBytes &&
         frame_check_sequence(frame.first(frame.size() - kFcsBytes)) !=
             load_little<std::uint32_t>(frame.last(kFcsBytes).data());
}

}  // namespace

[[gnu::flatten]] protocol::Addresses read_captured(Record& record, const protocol::Captured& how) {
  const auto after_header = [&](std::uint32_t type_offset, std::size_t bytes) {
    find_roce(record, type_at(record.bytes, type_offset), bytes, how);
  };
  record.has_link_header = how.link_type == kLinkType;
  if (how.link_type == kLinkType) {
    after_header(kEthBytes - 2, kEthBytes);
  } else if (how.link_type == kLinkTypeCooked) {
    after_header(14, 16);
  } else if (how.link_type == kLinkTypeCooked2) {
    after_header(0, 20);
  } else {
    find_roce(record, type_of_ip(record.bytes), 0, how);
  }

  if (how.crc_bytes == kFcsBytes && has_bad_fcs(record))
    record.errors = error_bit(hw::Error::kVcrc);

  protocol::Addresses addresses{.side = side_by_network_addresses(record)};
  if (const std::optional<std::uint32_t> start = link_header_at(record);
      start && record.bytes.size() >= *start + kEthBytes) {
    constexpr std::uint64_t kGroup = std::uint64_t{1} << 40;
    const auto to = load_big<std::uint64_t>(&record.bytes[*start]) >> 16;
    addresses.sender = load_big<std::uint64_t>(&record.bytes[*start + kEthSrc.bit / 8]) >> 16;
    addresses.receiver = (to & kGroup) != 0 ? 0 : to;
  }
  return addresses;
}

}  // namespace ibscope::ethernet
