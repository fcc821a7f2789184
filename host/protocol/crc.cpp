#include "ibscope/protocol/crc.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>

namespace ibscope::protocol {
namespace {

constexpr std::size_t kSlices = 8;

// [n][byte] is the effect of a byte that has n more after it.
constexpr auto kVariantTables = [] {
  std::array<std::array<std::uint16_t, 256>, kSlices> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? kVcrcPolynomial : 0);
      table[byte] = static_cast<std::uint16_t>(crc);
    }
  }
  return tables;
}();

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
  unsigned crc = 0xFFFF;
  for (; covered.size() >= kSlices; covered = covered.subspan(kSlices)) {
    const std::uint64_t word = load_little<std::uint64_t>(covered.data()) ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kSlices; ++i) {
      crc ^= kVariantTables[kSlices - 1 - i][word >> 8 * i & 0xFF];
    }
  }
  for (const std::uint8_t byte : covered) crc = crc >> 8 ^ kVariantTables[0][(crc ^ byte) & 0xFF];
  return static_cast<std::uint16_t>(~crc);
}

std::uint32_t invariant_crc(Bytes packet, const Layout& layout) {
  static const Mask kLocalMask = variant_mask(kLnhLocal);
  static const Mask kGlobalMask = variant_mask(kLnhGlobal);
  Mask head = layout.has(Header::kGrh) ? kGlobalMask : kLocalMask;
  const std::size_t covered = packet.size() - kIcrcBytes - kVcrcBytes;
  const std::size_t head_size = std::min(covered, head.size());
  for (std::size_t i = 0; i < head_size; ++i) head[i] |= packet[i];
  const uLong crc = crc32_z(0, head.data(), head_size);
  return static_cast<std::uint32_t>(crc32_z(crc, &packet[head_size], covered - head_size));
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
  const Layout layout(kind, packet);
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

}  // namespace ibscope::protocol
