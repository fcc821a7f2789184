#include "traffic/packet_stream.hpp"

#include "ibscope/error.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {
namespace {

struct PacketHead {
  std::uint64_t time_ns;
  std::uint32_t flaw_bit;
  Kind kind;
  std::uint8_t dir;
  bool marked_bad;
  Flaw flaw;
  std::uint64_t lanes;  // So wide that the struct has no padding
};

}  // namespace

void send_packet(Channel& recorder, const Packet& packet) {
  const PacketHead head{.time_ns = TrafficOptions().start_ns + packet.time_ns,
                        .flaw_bit = packet.flaw_bit,
                        .kind = packet.kind,
                        .dir = packet.dir,
                        .marked_bad = packet.marked_bad,
                        .flaw = packet.flaw,
                        .lanes = packet.lanes};
  recorder.queue(MessageType::kPacket, bytes_of(head), packet.bytes);
}

PacketReceiver::PacketReceiver(Channel& source, bool has_lanes)
    : source_(source), has_lanes_(has_lanes) {
  source_.send(MessageType::kReady);
}

Packet* PacketReceiver::next() {
  const std::optional<ChannelMessage> message = has_ended_ ? std::nullopt : source_.receive();
  if (!message || message->type != MessageType::kPacket) {
    has_ended_ = true;
    return nullptr;
  }
  PacketHead head{};
  copy_bytes(message->body.first(sizeof head), &head);
  const Bytes bytes = message->body.subspan(sizeof head);
  if (!has_lanes_ && (head.flaw != Flaw::kNone || bytes.empty()))
    throw InputError(
        "the model has no lanes: bad bits and codes, and training, need the sim device "
        "with --feed lanes");
  packet_ = {.kind = head.kind,
             .dir = head.dir,
             .marked_bad = head.marked_bad,
             .time_ns = head.time_ns,
             .bytes = {bytes.begin(), bytes.end()},
             .flaw = head.flaw,
             .lanes = static_cast<std::uint8_t>(head.lanes),
             .flaw_bit = head.flaw_bit};
  return &packet_;
}

}  // namespace ibscope::sim
