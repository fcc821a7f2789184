#include "rdma/network/cm_message.hpp"

#include <algorithm>
#include <stdexcept>

namespace ibscope::sim::network {
namespace {

using namespace protocol;

constexpr std::uint32_t kGeneralServicesKey = 0x80010000;
constexpr std::uint8_t kCmVersion = 2;

PacketBuilder start_datagram(const Route& route, Psn psn, Bytes mad) {
  auto builder = start_packet(route, kUdSendOnly, psn, mad);
  builder.set(kDethQKey, kGeneralServicesKey).set(kDethSrcqp, CmMessage::kQp);
  return builder;
}

}  // namespace

bool CmMessage::is_one(const Arrival& packet) {
  return packet.get(kDethQKey) == kGeneralServicesKey &&
         packet.payload().size() == kMadPacketBytes &&
         packet.get(kMadMgmtclass) == mad::kCommunication;
}

CmMessage::CmMessage(mad::Cm type, std::uint16_t from, std::uint16_t to, std::uint64_t transaction,
                     std::uint32_t own_id, std::uint32_t other_id) {
  std::array<std::uint8_t, kMadPacketBytes> mad{};
  store_big(&mad[info(Header::kMad).bytes], own_id);
  store_big(&mad[info(Header::kMad).bytes + sizeof own_id], other_id);
  auto builder = start_datagram({from, to, kQp}, 0, mad);
  builder.set(kMadBaseversion, 1).set(kMadMgmtclass, mad::kCommunication);
  builder.set(kMadClassversion, kCmVersion).set(kMadMethod, mad::kSend);
  packet_ = builder.set(kMadTransactionid, transaction).set(kMadAttributeid, type).seal();
}

std::pair<std::uint32_t, std::uint32_t> CmMessage::place_of(std::string_view field) const {
  const Record record{.bytes = packet_,
                      .original_length = static_cast<std::uint32_t>(packet_.size())};
  const Subject subject(record);
  const Field* const known = find_field("cm." + std::string(field));
  const auto operand = known != nullptr ? locate(*known, subject) : std::nullopt;
  if (!operand) throw std::logic_error("this CM message has no " + std::string(field));
  return {8 * subject.layout.offset(operand->header) + operand->bit, operand->bits};
}

CmMessage& CmMessage::set(std::string_view field, Value value) {
  const auto [bit, bits] = place_of(field);
  write_bits(packet_, bit, bits, value);
  return *this;
}

CmMessage& CmMessage::set_text(std::string_view field, const std::string& text) {
  std::ranges::copy(text, packet_.begin() + place_of(field).first / 8);
  return *this;
}

std::uint32_t CmMessage::get(std::string_view field) const {
  const auto [bit, bits] = place_of(field);
  return static_cast<std::uint32_t>(read_bits(packet_, bit, bits));
}

std::string CmMessage::get_text(std::string_view field) const {
  const auto [bit, bits] = place_of(field);
  return {packet_.begin() + bit / 8, packet_.begin() + (bit + bits) / 8};
}

std::uint32_t CmMessage::word(std::size_t index) const {
  return load_big<std::uint32_t>(&headers().payload()[info(Header::kMad).bytes + 4 * index]);
}

Wire CmMessage::seal(Psn psn) const {
  const Route route{static_cast<std::uint16_t>(headers().get(kLrhSlid)),
                    static_cast<std::uint16_t>(headers().get(kLrhDlid)), kQp};
  return start_datagram(route, psn, headers().payload()).seal();
}

}  // namespace ibscope::sim::network
