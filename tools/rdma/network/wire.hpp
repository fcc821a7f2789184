#pragma once

#include "ibscope/protocol/builder.hpp"
#include "rdma/network/link.hpp"

// Reading and making the packets of the channel adapters.
namespace ibscope::sim::network {

// PSNs count on here, and wrap only on the wire.
using Psn = std::int64_t;
inline constexpr Psn kPsnMask = (Psn{1} << protocol::kBthPsn.bits) - 1;

namespace syndrome {
inline constexpr std::uint8_t kAck = 0x1F;  // With no count of receives
inline constexpr std::uint8_t kRnr = 0x20;
inline constexpr std::uint8_t kSequence = 0x60;
inline constexpr std::uint8_t kInvalidRequest = 0x61;
inline constexpr std::uint8_t kRemoteAccess = 0x62;
}  // namespace syndrome

// The opcodes of one kind of message.
struct Opcodes {
  [[nodiscard]] std::uint8_t at(bool starts, bool ends) const {
    return starts ? (ends ? only : first) : (ends ? last : middle);
  }
  [[nodiscard]] bool has(std::uint8_t opcode) const {
    return opcode == middle || starts(opcode) || ends(opcode);
  }
  [[nodiscard]] bool starts(std::uint8_t opcode) const { return opcode == first || opcode == only; }
  [[nodiscard]] bool ends(std::uint8_t opcode) const { return opcode == last || opcode == only; }

  std::uint8_t first, middle, last, only;
};

inline constexpr Opcodes kSends{protocol::kRcSendFirst, protocol::kRcSendMiddle,
                                protocol::kRcSendLast, protocol::kRcSendOnly};
inline constexpr Opcodes kWrites{protocol::kRcRdmaWriteFirst, protocol::kRcRdmaWriteMiddle,
                                 protocol::kRcRdmaWriteLast, protocol::kRcRdmaWriteOnly};
inline constexpr Opcodes kReadResponses{
    protocol::kRcRdmaReadResponseFirst, protocol::kRcRdmaReadResponseMiddle,
    protocol::kRcRdmaReadResponseLast, protocol::kRcRdmaReadResponseOnly};

struct Route {
  std::uint16_t from = 0;  // LIDs
  std::uint16_t to = 0;
  std::uint32_t qp = 0;
  std::uint8_t service_level = 0;
};

// Immediate data makes the opcode one higher.
protocol::PacketBuilder start_packet(const Route& route, std::uint8_t opcode, Psn psn,
                                     Bytes payload = {},
                                     std::optional<std::uint32_t> immediate = {});

// A packet that has arrived.
class Arrival {
 public:
  explicit Arrival(Bytes packet) : layout_(Kind::kDataPacket, packet) {}

  [[nodiscard]] std::uint32_t get(const protocol::HeaderField& field) const {
    return protocol::read_field(layout_.from(field.header), field);
  }
  [[nodiscard]] std::uint64_t get_wide(const protocol::HeaderField& field) const {
    return static_cast<std::uint64_t>(
        protocol::read_bits(layout_.from(field.header), field.bit, field.bits));
  }
  // As it would be without immediate data.
  [[nodiscard]] std::uint8_t opcode() const {
    return static_cast<std::uint8_t>(get(protocol::kBthOpcode) - (immediate() ? 1 : 0));
  }
  [[nodiscard]] std::optional<std::uint32_t> immediate() const;
  [[nodiscard]] Bytes payload() const { return layout_.from(protocol::Header::kPayload); }
  [[nodiscard]] Psn psn_near(Psn near) const;

 private:
  protocol::Layout layout_;
};

constexpr Psn packets_of(std::size_t bytes, std::uint32_t mtu) {
  return std::max<Psn>(1, static_cast<Psn>(divide_up<std::size_t>(bytes, mtu)));
}

}  // namespace ibscope::sim::network
