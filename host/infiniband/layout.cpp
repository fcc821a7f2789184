// Where the headers of InfiniBand's transport are, on its own link and in RoCE.
#include <algorithm>
#include <array>
#include <bit>

#include "ibscope/protocol/packet.hpp"

namespace ibscope::protocol {
namespace {

constexpr std::size_t most_extended_headers() {
  std::size_t most = 0;
  for (const OpcodeInfo& opcode : kOpcodes)
    most = std::max<std::size_t>(most, (std::bit_width(opcode.headers) + 7) / 8);
  return most;
}

// An opcode's headers after the BTH. All lists are filled up to one length with the payload, since
// the processor cannot foresee the length of the next packet's.
struct ExtendedHeaders {
  std::uint32_t present = 0;  // A bit for each
  std::array<std::uint8_t, most_extended_headers()> headers{};
  std::array<std::uint8_t, most_extended_headers()> offsets{};
  std::uint8_t bytes = 0;
};

constexpr auto kExtendedHeaders = [] {
  std::array<ExtendedHeaders, kOpcodes.size()> all{};
  for (std::size_t opcode = 0; opcode < all.size(); ++opcode) {
    ExtendedHeaders& list = all[opcode];
    std::uint64_t headers = kOpcodes[opcode].headers;
    for (std::size_t i = 0; i < list.headers.size(); ++i, headers >>= 8) {
      const Header header = headers != 0 ? static_cast<Header>(headers & 0xFF) : Header::kPayload;
      list.headers[i] = static_cast<std::uint8_t>(header);
      list.offsets[i] = list.bytes;
      list.present |= 1U << list.headers[i];
      if (headers != 0) list.bytes += static_cast<std::uint8_t>(info(header).bytes);
    }
  }
  return all;
}();

}  // namespace

Layout::Layout(Kind kind, Bytes packet) : packet_(packet) { place_infiniband(kind); }

[[gnu::flatten]] void Layout::place_infiniband(Kind kind) {
  if (kind == Kind::kLinkPacket) {
    place(Header::kFrame, 0);
    place(Header::kLink, 0);
  }
  if (kind != Kind::kDataPacket) return;
  end_ = 4 * read_field(packet_, kLrhPktlen);
  place_rest(place_base_headers(read_field(packet_, kLrhLnh)));
}

void Layout::place_transport(std::uint32_t bth_at, std::uint32_t end) {
  end_ = end;
  place_rest(place(Header::kBth, bth_at));
}

void Layout::place_rest(std::uint32_t next) {
  payload_end_ = end_;
  if (has(Header::kBth)) {
    const Bytes bth = from(Header::kBth);
    const std::uint32_t opcode = read_field(bth, kBthOpcode);
    const ExtendedHeaders& list = kExtendedHeaders[opcode];
    present_ |= list.present;
    for (std::size_t i = 0; i < list.headers.size(); ++i)
      offsets_[list.headers[i]] = static_cast<std::uint16_t>(next + list.offsets[i]);
    next += list.bytes;
    if (read_field(bth, kBthDestqp) <= kLastMadQp && kOpcodes[opcode].carries_mads)
      place(Header::kMad, next);
    payload_end_ -= std::min(end_, kIcrcBytes + read_field(bth, kBthPadcnt));
  }
  place(Header::kPayload, next);
}

}  // namespace ibscope::protocol
