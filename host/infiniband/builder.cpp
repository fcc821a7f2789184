#include "ibscope/protocol/builder.hpp"

#include "ibscope/protocol/crc.hpp"

namespace ibscope::protocol {
namespace {

// Room for the headers that say how long the others are.
constexpr std::size_t kLeadingBytes = 64;
constexpr std::uint8_t kIpVersion = 6;
constexpr std::uint8_t kNextHeaderIsBth = 0x1B;

}  // namespace

PacketBuilder PacketBuilder::transport(std::uint8_t opcode, std::size_t payload_bytes, bool grh) {
  PacketBuilder builder(Kind::kDataPacket, kLeadingBytes);
  builder.set(kLrhLnh, grh ? kLnhGlobal : kLnhLocal).set(kBthOpcode, opcode);
  const Layout layout(builder.kind_, builder.bytes_);
  const std::size_t padded = round_up<std::size_t>(payload_bytes, 4);
  const std::size_t before_vcrc = layout.offset(Header::kPayload) + padded + kIcrcBytes;
  builder.set_length(before_vcrc);
  builder.set(kBthPadcnt, padded - payload_bytes).set(kBthPKey, 0xFFFF);
  if (grh) {
    builder.set(kGrhIpver, kIpVersion).set(kGrhNxthdr, kNextHeaderIsBth);
    builder.set(kGrhPaylen, before_vcrc - layout.offset(Header::kBth));
  }
  return builder;
}

PacketBuilder PacketBuilder::raw(std::uint8_t next_header, std::size_t payload_bytes) {
  PacketBuilder builder(Kind::kDataPacket, kLeadingBytes);
  builder.set(kLrhLnh, next_header);
  builder.set_length(Layout(builder.kind_, builder.bytes_).offset(Header::kPayload) +
                     round_up<std::size_t>(payload_bytes, 4));
  return builder;
}

PacketBuilder PacketBuilder::link() { return {Kind::kLinkPacket, info(Header::kLink).bytes}; }

void PacketBuilder::set_length(std::size_t before_vcrc) {
  bytes_.resize(before_vcrc + kVcrcBytes);
  set(kLrhPktlen, before_vcrc / 4);
}

std::span<std::uint8_t> PacketBuilder::from(Header header) {
  const Bytes found = Layout(kind_, bytes_).from(header);
  if (found.empty()) return {};
  return std::span(bytes_).subspan(found.data() - bytes_.data(), found.size());
}

PacketBuilder& PacketBuilder::set(const HeaderField& field, Value value) {
  const auto header = from(field.header);
  if (field.bit + field.bits <= 8 * header.size()) write_bits(header, field.bit, field.bits, value);
  return *this;
}

std::vector<std::uint8_t> PacketBuilder::seal() {
  const Layout layout(kind_, bytes_);
  if (layout.has_icrc()) {
    store_little(&bytes_[bytes_.size() - kIcrcBytes - kVcrcBytes], invariant_crc(bytes_, layout));
  }
  reseal_variant_crc(bytes_);
  return std::move(bytes_);
}

void reseal_variant_crc(std::span<std::uint8_t> packet) {
  const std::size_t covered = packet.size() - kVcrcBytes;
  store_little(&packet[covered], variant_crc(packet.first(covered)));
}

}  // namespace ibscope::protocol
