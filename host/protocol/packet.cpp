#include "ibscope/protocol/packet.hpp"

#include <algorithm>
#include <bit>

namespace ibscope::protocol {

Layout::Layout(Kind kind, Bytes packet) : packet_(packet) {
  if (kind == Kind::kLinkPacket) {
    place(Header::kFrame, 0);
    place(Header::kLink, 0);
  }
  if (kind != Kind::kDataPacket) return;
  const std::uint32_t next_header = read_field(packet, kLrhLnh);
  std::uint32_t end = 4 * read_field(packet, kLrhPktlen);
  std::uint32_t offset = place_base_headers(next_header);
  if (next_header >= kLnhLocal) {
    const Bytes bth =
        packet.subspan(std::min<std::size_t>(offset - info(Header::kBth).bytes, packet.size()));
    const OpcodeInfo& opcode = kOpcodes[read_field(bth, kBthOpcode)];
    for (std::uint32_t headers = opcode.headers; headers != 0; headers &= headers - 1) {
      offset = place(static_cast<Header>(std::countr_zero(headers)), offset);
    }
    if (opcode.carries_mads && read_field(bth, kBthDestqp) <= kLastMadQp)
      place(Header::kMad, offset);
    end -= std::min(end, kIcrcBytes + read_field(bth, kBthPadcnt));
  }
  place(Header::kPayload, offset);
  payload_end_ = end;
}

Value read_bits(Bytes bytes, std::uint32_t bit, std::uint32_t bits) {
  if (bits != 0 && bit % 32 + bits <= 32 && bit / 32 * 4 + 4 <= bytes.size()) {
    return load_big<std::uint32_t>(&bytes[bit / 32 * 4]) << bit % 32 >> (32 - bits);
  }
  const std::uint32_t end = bit + bits;
  Value value = 0;
  for (std::uint32_t i = bit / 8; 8 * i < end; ++i) {
    const std::uint32_t taken = std::min(8U, end - 8 * i);
    const unsigned byte = i < bytes.size() ? bytes[i] : 0;
    value = value << taken | byte >> (8 - taken);
  }
  return value & ones(bits);
}

void write_bits(std::span<std::uint8_t> bytes, std::uint32_t bit, std::uint32_t bits, Value value) {
  for (std::uint32_t end = bit + bits; end > bit;) {
    const std::uint32_t byte = (end - 1) / 8;
    const std::uint32_t taken = end - std::max(bit, 8 * byte);
    const std::uint32_t shift = 8 * (byte + 1) - end;
    const unsigned mask = ((1U << taken) - 1) << shift;
    const unsigned part = static_cast<unsigned>(value) << shift & mask;
    bytes[byte] = static_cast<std::uint8_t>((bytes[byte] & ~mask) | part);
    value >>= taken;
    end -= taken;
  }
}

}  // namespace ibscope::protocol
