// Where the headers of InfiniBand's transport are, on its own link and in RoCE.
#include <algorithm>

#include "ibscope/protocol/packet.hpp"

namespace ibscope::protocol {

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
    const OpcodeInfo& opcode = kOpcodes[read_field(bth, kBthOpcode)];
    for (std::uint64_t headers = opcode.headers; headers != 0; headers >>= 8)
      next = place(static_cast<Header>(headers & 0xFF), next);
    if (read_field(bth, kBthDestqp) <= kLastMadQp && opcode.carries_mads) place(Header::kMad, next);
    payload_end_ -= std::min(end_, kIcrcBytes + read_field(bth, kBthPadcnt));
  }
  place(Header::kPayload, next);
}

}  // namespace ibscope::protocol
