#include "rdma/network/wire.hpp"

#include <algorithm>

namespace ibscope::sim::network {

using namespace protocol;

PacketBuilder start_packet(const Route& route, std::uint8_t opcode, Psn psn, Bytes payload,
                           std::optional<std::uint32_t> immediate) {
  auto builder = PacketBuilder::transport(immediate ? ++opcode : opcode, payload.size());
  builder.set(kLrhVl, route.service_level % kDataLanes).set(kLrhSl, route.service_level);
  builder.set(kLrhSlid, route.from).set(kLrhDlid, route.to);
  builder.set(kBthM, 1).set(kBthDestqp, route.qp).set(kBthPsn, psn & kPsnMask);
  if (immediate) store_big(builder.from(Header::kImmdt).data(), *immediate);
  std::ranges::copy(payload, builder.from(Header::kPayload).begin());
  return builder;
}

std::optional<std::uint32_t> Arrival::immediate() const {
  if (!layout_.has(Header::kImmdt)) return std::nullopt;
  return load_big<std::uint32_t>(layout_.from(Header::kImmdt).data());
}

Psn Arrival::psn_near(Psn near) const {
  constexpr Psn kHalf = kPsnMask / 2 + 1;
  return near + ((get(kBthPsn) - near + kHalf) & kPsnMask) - kHalf;
}

}  // namespace ibscope::sim::network
