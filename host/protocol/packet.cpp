#include "ibscope/protocol/packet.hpp"

#include <algorithm>

#include "ibscope/protocol/roce.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::protocol {

Layout::Layout(Kind kind, Bytes packet) : packet_(packet) { place_infiniband(kind); }

Layout::Layout(const Record& record) : packet_(record.bytes) {
  if (record.carrier == Carrier::kInfiniband) {
    place_infiniband(record.kind);
  } else {
    record.carrier == Carrier::kUpli ? place_upli(record) : place_roce(record);
  }
}

void Layout::place_upli(const Record& record) {
  constexpr std::uint32_t kUpliHeaders = kHeaders.size() - index(Header::kUpli);
  place(Header::kFrame, 0);
  const Value headers = (read_field(packet_, upli::kPresent) << 1 | 1U) & ones(kUpliHeaders);
  present_ |= static_cast<std::uint64_t>(headers) << index(Header::kUpli);
  end_ = payload_end_ = record.original_length;
  if (end_ > upli::kFrameBytes) place(Header::kPayload, upli::kFrameBytes);
}

[[gnu::flatten]] void Layout::place_infiniband(Kind kind) {
  if (kind == Kind::kLinkPacket) {
    place(Header::kFrame, 0);
    place(Header::kLink, 0);
  }
  if (kind != Kind::kDataPacket) return;
  end_ = 4 * read_field(packet_, kLrhPktlen);
  place_rest(place_base_headers(read_field(packet_, kLrhLnh)));
}

void Layout::place_roce(const Record& record) {
  place(Header::kFrame, 0);
  if (!record.is_roce()) return;
  const Bytes network = packet_.subspan(record.network_at);
  std::uint32_t offset = record.network_at;
  if (record.carrier == Carrier::kRoceIpv4) {
    end_ = offset + load_big<std::uint16_t>(&network[2]);
    offset += 4 * (network[0] & 0xFU);
  } else {
    if (record.carrier == Carrier::kRoceV1) place(Header::kGrh, offset);
    offset += info(Header::kGrh).bytes;
    end_ = offset + read_field(network, kGrhPaylen);
  }
  place_rest(place(Header::kBth, offset + (record.carrier == Carrier::kRoceV1 ? 0 : kUdpBytes)));
}

void Layout::place_rest(std::uint32_t next) {
  payload_end_ = end_;
  if (has(Header::kBth)) {
    const Bytes bth = from(Header::kBth);
    const OpcodeInfo& opcode = kOpcodes[read_field(bth, kBthOpcode)];
    for (std::uint64_t headers = opcode.headers; headers != 0; headers >>= 8)
      next = place(static_cast<Header>(headers & 0xFF), next);
    if (read_field(bth, kBthDestqp) <= kLastMadQp && opcode.carries_mads) place(Header::kMad, next);
    payload_end_ -= std::min(end_, kIcrcBytes + read_field(bth, kBthPadcnt));
  }
  place(Header::kPayload, next);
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
