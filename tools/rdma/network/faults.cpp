#include "rdma/network/faults.hpp"

#include <cmath>

#include "ibscope/protocol/builder.hpp"
#include "ibscope/protocol/constants.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim::network {

bool Fault::can_strike(Kind packet) const {
  if (packet == Kind::kDataPacket) return type != Type::kLpcrc;
  return type != Type::kIcrc && type != Type::kVcrc && type != Type::kRepeat &&
         type != Type::kDelay;
}

bool Faults::is_due(Fault& fault, const Packet& packet) {
  if (fault.on != packet.kind || fault.struck >= fault.count) return false;
  if (fault.where) {
    const Record record = to_record(packet);
    if (!fault.where->matches(protocol::Subject(record))) return false;
  }
  if (++fault.matched <= fault.skip || (fault.matched - fault.skip) % fault.every != 0)
    return false;
  if (!fault.bit_error_rate) return random_.chance(fault.rate);
  const auto bits = static_cast<double>(packet.bytes.size() * protocol::kCodeBits);
  return random_.chance(-std::expm1(bits * std::log1p(-*fault.bit_error_rate)));
}

void Faults::damage(Packet& packet, Fault::Type type) {
  const auto flip_in = [&](std::size_t before_end, std::size_t bytes) {
    const std::size_t bit = random_.below(8 * bytes);
    std::uint8_t& byte = packet.bytes[packet.bytes.size() - before_end + bit / 8];
    byte = static_cast<std::uint8_t>(byte ^ 1U << bit % 8);
  };
  const auto spoil = [&](Flaw flaw) {
    packet.flaw = flaw;
    packet.flaw_bit =
        static_cast<std::uint32_t>(random_.below(packet.bytes.size() * protocol::kCodeBits));
  };
  switch (type) {
    case Fault::Type::kBit:
      return spoil(Flaw::kFlippedBit);
    case Fault::Type::kCode:
      return spoil(Flaw::kBadCode);
    case Fault::Type::kDisparity:
      return spoil(Flaw::kDisparity);
    case Fault::Type::kIcrc:
      flip_in(protocol::kIcrcBytes + protocol::kVcrcBytes, protocol::kIcrcBytes);
      return protocol::reseal_variant_crc(packet.bytes);
    case Fault::Type::kVcrc:
    case Fault::Type::kLpcrc:
      return flip_in(protocol::kVcrcBytes, protocol::kVcrcBytes);
    default:
      packet.marked_bad = type == Fault::Type::kEbp;
  }
}

const Fault* Faults::strike(Packet& packet) {
  for (Fault& fault : list) {
    if (!is_due(fault, packet)) continue;
    ++fault.struck;
    damage(packet, fault.type);
    return &fault;
  }
  return nullptr;
}

}  // namespace ibscope::sim::network
