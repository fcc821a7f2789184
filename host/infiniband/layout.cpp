// Where the headers of InfiniBand's transport are, on its own link and in RoCE.
#include <algorithm>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/protocol/roce.hpp"

namespace ibscope::protocol {

Layout::Layout(Kind kind, Bytes packet) : packet_(packet) { place_infiniband(kind); }

void Layout::place_transport(const Record& record) {
  record.carrier == Carrier::kNative ? place_infiniband(record.kind) : place_roce(record);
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

}  // namespace ibscope::protocol
