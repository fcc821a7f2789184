#include "traffic/activities.hpp"

#include <algorithm>

#include "ibscope/protocol/constants.hpp"

namespace ibscope::sim {
namespace {

using namespace protocol;

// Two hosts have so many connections. The QPs of one differ only in this bit.
constexpr std::uint32_t kConnections = 4;
constexpr std::uint32_t kFirstQp = 0x40;
constexpr std::uint32_t kDatagramQp = 0x60;
constexpr std::uint32_t kStreamQp = 0x70;
constexpr std::uint32_t kCreditsAhead = 2048;
constexpr std::uint8_t kAckWithoutCredits = 0x1F;
constexpr std::size_t kCnpReservedBytes = 16;

std::uint8_t opposite(std::uint8_t dir) { return dir ^ 1; }
Value gid(std::uint32_t lid) { return Value{0xFE80} << 112 | (0x0002C90300000000U + lid); }

}  // namespace

std::optional<Route> Route::of(const Packet& packet) {
  const Layout layout(packet.kind, packet.bytes);
  const Bytes bth = layout.from(Header::kBth);
  const std::uint32_t opcode = read_field(bth, kBthOpcode);
  const Route route{read_field(packet.bytes, kLrhSlid), read_field(packet.bytes, kLrhDlid),
                    read_field(bth, kBthDestqp)};
  // The activity `any` has the same opcodes, but draws its QPs at random.
  const bool is_connected = route.qp >= kFirstQp &&
                            route.qp < kFirstQp + 2 * kConnections * kMostSenders &&
                            opcode < kRcAcknowledge;
  return is_connected && kOpcodes[opcode].payload ? std::optional(route) : std::nullopt;
}

Activities::Activities(const TrafficOptions& options, Random& random)
    : options_(options),
      random_(random),
      requesters_(std::size_t{2} * kConnections * std::max(options.senders, 1U)) {}

// Of the host that sends in that direction.
std::uint32_t Activities::lid(std::uint8_t dir) const {
  return 1 + (dir == 0 ? sender_ : std::max(options_.senders, 1U));
}

std::uint32_t Activities::qp(std::uint8_t dir) const {
  return kFirstQp + kConnections * (2 * sender_ + dir) + connection_;
}

Activities::Requester& Activities::requester() { return requesters_[qp(dir_) - kFirstQp]; }

void Activities::perform(Activity activity, std::deque<Packet>& packets) {
  packets_ = &packets;
  if (options_.senders == 0 || activity == kCredit)
    dir_ = static_cast<std::uint8_t>(random_.below(hw::kDirections));
  if (options_.senders == 0) {
    connection_ = static_cast<std::uint32_t>(random_.below(kConnections));
  } else if (activity != kCredit) {
    dir_ = 0;
    sender_ = static_cast<std::uint32_t>(turns_++ % options_.senders);
  }
  grh_ = random_.chance(options_.grh_share);
  switch (activity) {
    case kDatagram:
      return datagram();
    case kMad:
      return mad();
    case kCredit:
      return packets.push_back(link_packet(dir_));
    case kStream:
      return stream();
    case kAny:
      return any();
    default:
      return reliable(activity);
  }
}

Packet Activities::link_packet(std::uint8_t dir) {
  auto builder = PacketBuilder::link();
  builder.set(kLinkFctbs, blocks_sent_[dir])
      .set(kLinkFccl, blocks_sent_[opposite(dir)] + kCreditsAhead);
  return {.kind = Kind::kLinkPacket, .dir = dir, .bytes = builder.seal()};
}

Packet Activities::cnp(const Route& marked, std::uint8_t dir) {
  auto builder = PacketBuilder::transport(kInfinibandCnpOpcode, kCnpReservedBytes);
  builder.set(kLrhSlid, marked.dlid).set(kLrhDlid, marked.slid);
  return finish(dir, builder.set(kBthDestqp, marked.qp ^ kConnections).set(kBthBecn, 1));
}

void Activities::fill(std::span<std::uint8_t> bytes) {
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) store_little(bytes.data(), random_.bits());
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random_.bits());
}

std::uint32_t Activities::payload_size() {
  return static_cast<std::uint32_t>(random_.between(options_.least_payload, options_.most_payload));
}

PacketBuilder Activities::start(std::uint8_t dir, std::uint8_t opcode, std::uint32_t payload) {
  auto builder = PacketBuilder::transport(opcode, payload, grh_);
  builder.set(kLrhSlid, lid(dir)).set(kLrhDlid, lid(opposite(dir)));
  if (grh_)
    builder.set(kGrhSgid, gid(lid(dir))).set(kGrhDgid, gid(lid(opposite(dir)))).set(kGrhHoplmt, 64);
  builder.set(kBthDestqp, qp(opposite(dir)));
  fill(builder.from(Header::kPayload));
  return builder;
}

Packet Activities::finish(std::uint8_t dir, PacketBuilder& builder) {
  Packet packet{.dir = dir, .bytes = builder.seal()};
  if (read_field(packet.bytes, kLrhVl) == 0) {
    blocks_sent_[dir] += divide_up(4 * read_field(packet.bytes, kLrhPktlen), kCreditBlockBytes);
  }
  return packet;
}

void Activities::emit(std::uint8_t dir, PacketBuilder& builder) {
  packets_->push_back(finish(dir, builder));
}

// Gives the number of packets.
std::uint32_t Activities::message(std::uint8_t dir, Series series, std::uint32_t bytes,
                                  std::uint32_t psn) {
  const std::uint32_t count = std::max(divide_up(bytes, options_.mtu), 1U);
  for (std::uint32_t i = 0; i < count; ++i) {
    const bool last = i + 1 == count;
    const std::uint8_t opcode =
        i == 0 ? (last ? series.only : series.first) : (last ? series.last : series.middle);
    auto builder = start(dir, opcode, last ? bytes - i * options_.mtu : options_.mtu);
    builder.set(kBthPsn, psn + i).set(kBthA, last && !kOpcodes[opcode].response);
    builder.set(kRethVa, 0x7F0000000000 + random_.below(1 << 16) * 4096);
    builder.set(kRethRKey, 0x1000 + connection_).set(kRethDmalen, bytes);
    builder.set(kAethSyndrome, kAckWithoutCredits);
    builder.set(kAethMsn, requester().messages);
    emit(dir, builder);
  }
  return count;
}

void Activities::reliable(Activity activity) {
  Requester& requester = this->requester();
  ++requester.messages;
  const std::uint32_t bytes = payload_size();
  if (activity == kRead) {
    auto request = start(dir_, kRcRdmaReadRequest, 0);
    request.set(kBthPsn, requester.psn).set(kBthA, 1).set(kRethDmalen, bytes);
    request.set(kRethVa, 0x7F0000000000 + random_.below(1 << 16) * 4096);
    emit(dir_, request.set(kRethRKey, 0x1000 + connection_));
    requester.psn += message(opposite(dir_),
                             {kRcRdmaReadResponseFirst, kRcRdmaReadResponseMiddle,
                              kRcRdmaReadResponseLast, kRcRdmaReadResponseOnly},
                             bytes, requester.psn);
    return;
  }
  if (activity == kAtomic) {
    auto request = start(dir_, random_.chance(0.5) ? kRcFetchAdd : kRcCompareSwap, 0);
    request.set(kBthPsn, requester.psn++).set(kBthA, 1).set(kAtomicethSwapdt, 1);
    request.set(kAtomicethVa, 0x7F0000000000 + random_.below(1 << 16) * 8);
    emit(dir_, request.set(kAtomicethRKey, 0x1000 + connection_));
  } else {
    constexpr Series kSends{kRcSendFirst, kRcSendMiddle, kRcSendLast, kRcSendOnly};
    constexpr Series kWrites{kRcRdmaWriteFirst, kRcRdmaWriteMiddle, kRcRdmaWriteLast,
                             kRcRdmaWriteOnly};
    requester.psn += message(dir_, activity == kSend ? kSends : kWrites, bytes, requester.psn);
  }
  auto answer =
      start(opposite(dir_), activity == kAtomic ? kRcAtomicAcknowledge : kRcAcknowledge, 0);
  answer.set(kBthPsn, requester.psn - 1).set(kAethSyndrome, kAckWithoutCredits);
  answer.set(kAethMsn, requester.messages).set(kAtomicackethOrigremdt, random_.below(1000));
  emit(opposite(dir_), answer);
}

void Activities::datagram() {
  auto builder = start(dir_, kUdSendOnly, std::min(payload_size(), options_.mtu));
  builder.set(kBthDestqp, kDatagramQp).set(kBthPsn, datagrams_++);
  emit(dir_, builder.set(kDethQKey, 0x11111111).set(kDethSrcqp, kDatagramQp));
}

// A subnet manager asks for NodeInfo or PortInfo.
void Activities::mad() {
  constexpr std::uint8_t kGet = 0x01;
  constexpr std::uint8_t kGetResponse = 0x81;
  const std::uint16_t attribute = random_.chance(0.5) ? 0x0011 : 0x0015;
  const std::uint32_t transaction = ++datagrams_;
  grh_ = false;
  for (const std::uint8_t dir : {dir_, opposite(dir_)}) {
    auto builder = start(dir, kUdSendOnly, kMadPacketBytes);
    std::ranges::fill(builder.from(Header::kPayload), 0);
    builder.set(kLrhVl, kManagementLane).set(kBthDestqp, 0).set(kBthPsn, transaction);
    builder.set(kMadBaseversion, 1).set(kMadMgmtclass, 1).set(kMadClassversion, 1);
    builder.set(kMadMethod, dir == dir_ ? kGet : kGetResponse);
    emit(dir, builder.set(kMadTransactionid, transaction).set(kMadAttributeid, attribute));
  }
}

// Unanswered sends, in each direction by turns.
void Activities::stream() {
  const auto dir = static_cast<std::uint8_t>(streamed_ % hw::kDirections);
  auto builder = start(dir, kUcSendOnly, std::min(payload_size(), options_.mtu));
  emit(dir, builder.set(kBthDestqp, kStreamQp).set(kBthPsn, streamed_++ / hw::kDirections));
}

// Any opcode, or a raw packet. Half of the fields are small, so that equal values are common.
void Activities::any() {
  std::uint8_t opcode = 0;
  do {
    opcode = static_cast<std::uint8_t>(random_.bits());
  } while (kOpcodes[opcode].name.empty());
  if (random_.chance(0.1)) opcode = kUdSendOnly;
  const std::uint32_t payload =
      kOpcodes[opcode].payload ? std::min(payload_size(), options_.mtu) : 0;
  auto builder = random_.chance(0.04)
                     ? PacketBuilder::raw(static_cast<std::uint8_t>(random_.below(2)), payload)
                     : PacketBuilder::transport(opcode, payload, grh_);
  fill(builder.from(Header::kPayload));
  constexpr std::array kShape{kLrhLnh.name,    kLrhPktlen.name, kGrhIpver.name, kGrhPaylen.name,
                              kGrhNxthdr.name, kBthOpcode.name, kBthPadcnt.name};
  for (const HeaderField& field : kHeaderFields) {
    if (field.flag || std::ranges::find(kShape, field.name) != kShape.end()) continue;
    const Value high = random_.bits();
    const Value value = high << 64 | random_.bits();
    builder.set(field, random_.chance(0.5) ? value % 4 : value);
  }
  for (const Header header : {Header::kImmdt, Header::kIeth}) {
    if (const auto bytes = builder.from(header); !bytes.empty())
      fill(bytes.first(info(header).bytes));
  }
  emit(dir_, builder);
}

}  // namespace ibscope::sim
