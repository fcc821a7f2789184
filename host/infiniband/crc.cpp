#include "ibscope/protocol/crc.hpp"

#include <algorithm>
#include <array>

#include "ibscope/protocol/roce.hpp"
#include "reflected_crc.hpp"

namespace ibscope::protocol {
namespace {

using InvariantCrc = ReflectedCrc<std::uint32_t, kIcrcPolynomial>;

constexpr std::size_t kMaskedBytes =
    info(Header::kLrh).bytes + info(Header::kGrh).bytes + info(Header::kBth).bytes;
using Mask = std::array<std::uint8_t, kMaskedBytes>;

Mask variant_mask(std::uint32_t next_header) {
  Mask packet{};
  write_bits(packet, kLrhLnh.bit, kLrhLnh.bits, next_header);
  const Layout layout(Kind::kDataPacket, packet);
  Mask mask{};
  if (layout.has(Header::kGrh)) std::fill_n(mask.begin(), info(Header::kLrh).bytes, 0xFF);
  for (const HeaderField& field : kHeaderFields) {
    if (field.variant && layout.has(field.header)) {
      write_bits(mask, 8 * layout.offset(field.header) + field.bit, field.bits, ones(field.bits));
    }
  }
  return mask;
}

bool variant_crc_holds(Bytes packet) {
  if (packet.size() < kVcrcBytes) return false;
  const Bytes covered = packet.first(packet.size() - kVcrcBytes);
  return variant_crc(covered) == load_little<std::uint16_t>(&packet[covered.size()]);
}

}  // namespace

std::uint16_t variant_crc(Bytes covered) {
  ReflectedCrc<std::uint16_t, kVcrcPolynomial> crc;
  crc.add(covered);
  return crc.result();
}

std::uint32_t invariant_crc(Bytes packet, const Layout& layout) {
  static const std::array kMasks{variant_mask(kLnhLocal), variant_mask(kLnhGlobal)};
  const Mask& mask = kMasks[layout.has(Header::kGrh) ? 1 : 0];
  const std::size_t covered = packet.size() - kIcrcBytes - kVcrcBytes;
  const std::size_t head = std::min(covered, mask.size());
  InvariantCrc crc;
  std::size_t at = 0;
  for (; at + 8 <= head; at += 8)
    crc.add_word(load_little<std::uint64_t>(&packet[at]) | load_little<std::uint64_t>(&mask[at]));
  if (at < head)
    crc.add_word(load_little<std::uint32_t>(&packet[at]) | load_little<std::uint32_t>(&mask[at]));
  crc.add(packet.subspan(head, covered - head));
  return crc.result();
}

std::uint8_t check_packet(Kind kind, Bytes packet) {
  std::uint8_t errors = 0;
  const auto require = [&errors](bool holds, hw::Error error) {
    if (!holds) errors |= error_bit(error);
  };
  if (kind == Kind::kLinkPacket) {
    require(packet.size() == info(Header::kLink).bytes, hw::Error::kLength);
    require(variant_crc_holds(packet), hw::Error::kLpcrc);
    return errors;
  }
  const Layout layout = Layout::of_base_headers(packet);
  require(packet.size() >= layout.shortest() &&
              packet.size() == 4 * read_field(packet, kLrhPktlen) + kVcrcBytes,
          hw::Error::kLength);
  require(variant_crc_holds(packet), hw::Error::kVcrc);
  if (layout.has_icrc()) {
    const std::uint8_t* const sent = &packet[packet.size() - kIcrcBytes - kVcrcBytes];
    require(invariant_crc(packet, layout) == load_little<std::uint32_t>(sent), hw::Error::kIcrc);
  }
  return errors;
}

// RoCE takes the ICRC of a packet with a GRH, with ones for its LRH and its IP header in that
// place.
std::uint32_t roce_icrc(const Record& record, const Layout& layout, std::size_t end) {
  const std::size_t headers_end = layout.offset(Header::kBth) + info(Header::kBth).bytes;
  std::array<std::uint8_t, 128> head{};
  const std::size_t lrh_bytes = info(Header::kLrh).bytes;
  const std::size_t network_bytes = headers_end - record.network_at;
  const auto network = std::span(head).subspan(lrh_bytes, network_bytes);
  std::fill_n(head.begin(), lrh_bytes, 0xFF);
  std::ranges::copy(record.bytes.subspan(record.network_at, network_bytes), network.begin());
  const auto bth = network.last(info(Header::kBth).bytes);
  write_bits(bth, kBthReserved8.bit, kBthReserved8.bits, ~Value{0});
  if (record.carrier == Carrier::kRoceIpv4) {
    for (const int tos_ttl_or_checksum : {1, 8, 10, 11}) network[tos_ttl_or_checksum] = 0xFF;
  } else {
    for (const HeaderField& field : {kGrhTclass, kGrhFlowlabel, kGrhHoplmt})
      write_bits(network, field.bit, field.bits, ~Value{0});
  }
  const std::size_t udp_checksum_bytes = record.carrier == Carrier::kRoceV1 ? 0 : 2;
  std::fill_n(bth.data() - udp_checksum_bytes, udp_checksum_bytes, 0xFF);

  const std::size_t crc_at = end - kIcrcBytes;
  InvariantCrc crc;
  crc.add(std::span(head).first(lrh_bytes + network_bytes));
  crc.add(record.bytes.subspan(headers_end, crc_at - headers_end));
  return crc.result();
}

bool roce_icrc_holds(const Record& record, const Layout& layout, std::size_t end) {
  return roce_icrc(record, layout, end) ==
         load_little<std::uint32_t>(&record.bytes[end - kIcrcBytes]);
}

std::uint8_t check_packet(const Record& record) {
  if (record.is_native(hw::Protocol::kInfiniband)) return check_packet(record.kind, record.bytes);
  if (!record.is_roce()) return 0;
  const Layout layout(record);
  const std::size_t headers_end = layout.offset(Header::kBth) + info(Header::kBth).bytes;
  if (layout.end() > record.bytes.size() || layout.end() < headers_end + kIcrcBytes ||
      (layout.end() - headers_end) % 4 != 0) {
    return error_bit(hw::Error::kLength);
  }
  return roce_icrc_holds(record, layout, layout.end()) ? 0 : error_bit(hw::Error::kIcrc);
}

}  // namespace ibscope::protocol
