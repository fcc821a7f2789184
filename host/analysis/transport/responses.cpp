#include <fmt/core.h>

#include "analysis/transport/transport.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// Responses whose request was not seen are kept in their own flow, below any PSN.
constexpr Psn kOrphans = INT64_MIN / 2;

bool holds(const Message* message, Psn psn) {
  return message != nullptr && message->has_request() &&
         psn <=
             (message->operation == Operation::kRead ? message->furthest_psn : message->last_psn);
}

}  // namespace

void Transport::response(Flow& back, const Packet& packet) {
  const std::uint32_t syndrome = packet.read(kAethSyndromeOpcode);
  back.sent.naks += syndrome == kNak;
  back.sent.rnrs += syndrome == kRnr;
  if (back.peer == nullptr || !back.peer->started) return orphan(back, packet);
  Flow& flow = *back.peer;
  const Psn psn = unwrap(packet.read(kBthPsn), flow.next);
  const bool refuses = syndrome == kNak || syndrome == kRnr;
  const bool is_plain =
      packet.role.operation == Operation::kAcknowledge && !packet.has(Header::kAtomicacketh);
  Message* const message = Messages::at_or_before(flow, psn);

  if (!holds(message, psn) && psn >= flow.next + refuses && flow.losses == context_.losses) {
    context_.find(Rule::kPsnOrder, packet,
                  fmt::format("{} for PSN {}, which {} has not sent", packet.opcode.name,
                              wrapped(psn), flow.src().text()));
    return orphan(back, packet);
  }
  // Each response also acknowledges all that came before it.
  const bool was_used = acknowledge(flow, is_plain && !refuses ? psn + 1 : psn, packet);
  if (refuses) return refusal(flow, psn, packet);
  if (!holds(message, psn)) {
    if (!was_used || !is_plain) orphan(back, packet);
    return;
  }
  message->row.frames.add(packet.frame());
  if (is_plain) return;
  if (packet.role.operation == Operation::kRead && message->operation == Operation::kRead) {
    read_response(*message, psn, packet);
  } else if (packet.has(Header::kAtomicacketh) && is_atomic(message->operation)) {
    message->fetched =
        load_big<std::uint64_t>(packet.subject.layout.from(Header::kAtomicacketh).data());
    answer(*message, packet);
  } else {
    context_.find(Rule::kOpcodeOrder, packet,
                  fmt::format("{} answers a {}", packet.opcode.name,
                              name_in(kOperationNames, message->operation)));
  }
}

// Gives whether it answered any message.
bool Transport::acknowledge(Flow& flow, Psn below, const Packet& packet) {
  below = std::min(below, flow.next);
  if (below <= flow.acked) return false;
  bool was_used = false;
  auto it = flow.messages.lower_bound(flow.acked);
  if (it != flow.messages.begin()) --it;
  for (; it != flow.messages.end() && it->first < below; ++it) {
    Message& message = *it->second;
    if (message.answered || !message.has_request() || fetches(message.operation) ||
        message.last_psn + !message.has_end >= below) {
      continue;
    }
    answer(message, packet);
    was_used = true;
  }
  flow.acked = below;
  return was_used;
}

void Transport::answer(Message& message, const Packet& packet) {
  message.row.frames.add(packet.frame());
  if (std::exchange(message.answered, true)) return;
  message.answered_ns = packet.time_ns();
  messages_.settle(message);
}

void Transport::refusal(Flow& flow, Psn psn, const Packet& packet) {
  Message* message = Messages::at_or_before(flow, psn);
  // The packet that it asks for may yet come.
  if (message == nullptr || (!holds(message, psn) && message->first_psn != psn))
    message = &messages_.open(flow, psn, packet);
  message->row.frames.add(packet.frame());
  const bool is_rnr = packet.read(kAethSyndromeOpcode) == kRnr;
  ++(is_rnr ? message->row.rnrs : message->row.naks);
  const std::uint32_t code = packet.read(kAethSyndromeErrorCode);
  if (is_rnr || code == kSequenceNak) {
    flow.reason_to_go_back = {0, is_rnr ? Retry::Cause::kRnr : Retry::Cause::kNak, packet.frame()};
    return;
  }
  message->fatal_nak = code;
  flow.failed = true;
  answer(*message, packet);
}

void Transport::read_response(Message& message, Psn psn, const Packet& packet) {
  Flow& flow = *message.flow;
  if (message.answered || psn < message.next_response) return;
  const bool was_latest = flow.next == message.last_psn + 1;
  const bool was_at_cursor = flow.cursor == message.last_psn + 1;
  fit_read(message);
  if (packet.role.ends && psn == message.next_response)
    message.last_psn = message.furthest_psn = psn;
  if (was_at_cursor) flow.cursor = message.last_psn + 1;
  if (was_latest) {
    flow.next = message.last_psn + 1;
    flow.slack = message.furthest_psn - message.last_psn;
  }

  if (psn > message.next_response) {
    if (!flow.reason_to_go_back && flow.losses == context_.losses && !message.lost_response) {
      context_.find(Rule::kPsnOrder, packet,
                    fmt::format("response with PSN {}, where {} was due", wrapped(psn),
                                wrapped(message.next_response)));
      flow.reason_to_go_back = {0, Retry::Cause::kLostResponse, packet.frame()};
    }
    message.lost_response = true;
    return;
  }
  if (packet.role.starts ? psn != message.first_psn && psn != message.asked_from
                         : psn == message.first_psn) {
    context_.find(Rule::kOpcodeOrder, packet,
                  fmt::format("{} as packet {} of a read's response", packet.opcode.name,
                              psn - message.first_psn + 1));
  }
  ++message.next_response;
  message.lost_response = false;
  take_payload(message, packet);
  if (!packet.role.ends) return;
  deliver(message);
  answer(message, packet);
}

void Transport::orphan(Flow& back, const Packet& packet) {
  const std::uint32_t psn = packet.read(kBthPsn);
  const Connection& connection = *back.connection;
  // A responder may announce its credits before there is any request.
  if (connection.origin == Connection::Origin::kCm &&
      packet.role.operation == Operation::kAcknowledge &&
      packet.read(kAethSyndromeOpcode) == kAck && back.peer != nullptr && !back.peer->started &&
      context_.losses == 0) {
    Row row = context_.open(Level::kTransport, packet);
    row.operation = name_in(kOperationNames, Operation::kAcknowledge);
    row.detail = "credits only";
    row.connection = connection.id;
    return context_.close(std::move(row));
  }
  Message* message = Messages::at_or_before(back, kOrphans);
  if (message != nullptr && (packet.role.starts || wrapped(message->next_response) != psn)) {
    messages_.close(*std::exchange(message, nullptr));
  }
  if (message == nullptr) {
    message = &messages_.open(back, kOrphans, packet);
    message->operation = packet.role.operation;
    message->row.detail =
        fmt::format("{} response psn {}", name_in(kServiceNames, back.key.service), psn);
  }
  message->row.frames.add(packet.frame());
  message->row.naks += packet.read(kAethSyndromeOpcode) == kNak;
  message->row.rnrs += packet.read(kAethSyndromeOpcode) == kRnr;
  message->bytes += packet.subject.layout.payload_bytes();
  message->next_response = psn + 1;
  if (packet.role.ends) messages_.close(*message);
}

}  // namespace ibscope::analysis
