#include <fmt/core.h>

#include "analysis/pairing/rivals.hpp"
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
  const bool counts = !packet.is_copy && context_.counts(packet.frame());
  back.sent.naks += syndrome == kNak && counts;
  back.sent.rnrs += syndrome == kRnr && counts;
  if (!packet.is_copy) {
    back.previous_response = std::exchange(back.response, {{packet.psn(), context_.losses}});
  }
  if (back.peer == nullptr || !back.peer->started) return orphan(back, packet);
  Flow& flow = *back.peer;
  const Psn psn = unwrap(packet.psn(), flow.next);
  const bool refuses = packet.refuses();
  const bool is_plain =
      packet.role.operation == Operation::kAcknowledge && !packet.has(Header::kAtomicacketh);
  Message* const message = Messages::at_or_before(flow, psn);

  if (flow.losses == context_.losses && context_.outcome.omissions.order.empty()) {
    context_.count(Rule::kPsnOrder);
    if (!holds(message, psn) && psn >= flow.next + flow.slack + refuses) {
      if (packet.is_copy) return;
      if (flow.is_open() &&
          Answers::among_rivals(*flow.run, psn, messages_.patience(), context_).may_be_sent)
        return orphan(back, packet);
      context_.suspect(Rule::kPsnOrder, packet, packet.subject.record.dir ^ 1,
                       fmt::format("{} for PSN {}, which {} has not sent", packet.opcode.name,
                                   wrapped(psn), flow.src().text()));
      return orphan(back, packet);
    }
  }
  flow.answered = context_;
  // Each response also acknowledges all that came before it.
  const bool was_used = acknowledge(flow, is_plain && !refuses ? psn + 1 : psn, packet);
  if (refuses && !packet.is_copy) return refusal(flow, psn, packet);
  // The rest of a read's PSNs may be those of a request that was lost.
  const bool may_be_anothers = message != nullptr && psn > message->last_psn &&
                               message->wait.asked().losses != context_.losses;
  if (!holds(message, psn) || (may_be_anothers && packet.role.starts)) {
    if (!was_used || !is_plain) orphan(back, packet);
    return;
  }
  message->row.frames.add(packet.frame());
  if (!is_plain) fetched(*message, psn, packet);
}

void Transport::fetched(Message& message, Psn psn, const Packet& packet) {
  const bool is_read_response = packet.role.operation == Operation::kRead;
  if (is_read_response && message.operation == Operation::kRead) {
    read_response(message, psn, packet);
  } else if (is_read_response && is_answered_like_read(message.operation) && packet.role.starts &&
             packet.role.ends) {
    if (packet.subject.layout.payload_bytes() != 0 && can_judge(packet))
      context_.find(Rule::kLength, packet,
                    fmt::format("the response to a {} has data",
                                name_in(kOperationNames, message.operation)));
    answer(message, packet);
  } else if (packet.has(Header::kAtomicacketh) && is_atomic(message.operation)) {
    if (packet.holds(Header::kAtomicacketh))
      message.fetched =
          load_big<std::uint64_t>(packet.subject.layout.from(Header::kAtomicacketh).data());
    answer(message, packet);
  } else if (can_judge(packet) && message.has_sure_peer()) {
    context_.find(Rule::kOpcodeOrder, packet,
                  fmt::format("{} answers a {}", packet.opcode.name,
                              name_in(kOperationNames, message.operation)));
  }
}

// Gives whether it answered any message.
bool Transport::acknowledge(Flow& flow, Psn below, const Packet& packet) {
  // Where the trace has lost the order of its directions, an ACK may come before its request.
  below = std::min(below, flow.next + (context_.outcome.omissions.order.empty() ? 0 : kWidestJump));
  if (below <= flow.acked) return false;
  bool was_used = false;
  const std::size_t before = flow.messages.count_up_to(flow.acked - 1);
  for (const auto& item : flow.messages.items().subspan(before == 0 ? 0 : before - 1)) {
    if (item.first_psn >= below) break;
    Message& message = *item.message;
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
  message.answer = {packet.time_ns(), message.flow->peer->run->id,
                    packet.psn() == wrapped(message.last_psn) || packet.refuses(),
                    message.wait.asked().gaps != context_.gaps};
  messages_.settle(message);
}

void Transport::refusal(Flow& flow, Psn psn, const Packet& packet) {
  Message* message = Messages::at_or_before(flow, psn);
  // The packet that it asks for may yet come.
  if (message == nullptr || (!holds(message, psn) && message->first_psn != psn))
    message = &messages_.open(flow, psn, packet);
  message->row.frames.add(packet.frame());
  const bool is_rnr = packet.read(kAethSyndromeOpcode) == kRnr;
  message->wait.hear_back();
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

  const bool is_judged = can_judge(packet) && message.wait.asked().losses == context_.losses &&
                         message.row.first.frame() > flow.parted_frame;
  if (psn > message.next_response) {
    if (is_judged && !flow.reason_to_go_back && !message.lost_response &&
        !may_answer_earlier_request(*flow.peer, psn)) {
      context_.suspect(Rule::kPsnOrder, packet, packet.subject.record.dir,
                       fmt::format("response with PSN {}, where {} was due", wrapped(psn),
                                   wrapped(message.next_response)),
                       true);
      flow.skip_frame = packet.frame();
      flow.reason_to_go_back = {0, Retry::Cause::kLostResponse, packet.frame()};
    }
    message.lost_response = true;
    return;
  }
  if (is_judged && message.has_sure_peer() &&
      (packet.role.starts ? psn != message.first_psn && !message.was_asked_again
                          : psn == message.first_psn)) {
    context_.find(Rule::kOpcodeOrder, packet,
                  fmt::format("{} as packet {} of a read's response", packet.opcode.name,
                              psn - message.first_psn + 1));
  }
  ++message.next_response;
  if (std::exchange(message.lost_response, false)) context_.note_late_packet(flow.skip_frame);
  message.wait.hear_back();
  message.wait.ask(context_);
  take_payload(message, packet);
  if (!packet.role.ends) return;
  check_psn_after_read(message);
  deliver(message);
  answer(message, packet);
}

// The request that we hold may be a retry of one that the capture missed, whose response still
// runs.
bool Transport::may_answer_earlier_request(const Flow& back, Psn psn) const {
  const auto& previous = back.previous_response;
  if (previous && previous->losses == context_.losses) return previous->psn == wrapped(psn - 1);
  return back.connection->rep == 0 &&
         !messages_.patience().ran_out(context_.loss_ns, context_.now_ns);
}

// Only now is it known how many PSNs the read took.
void Transport::check_psn_after_read(Message& read) {
  Flow& flow = *read.flow;
  const std::span after = flow.messages.items().subspan(flow.messages.count_up_to(read.first_psn));
  if (after.empty()) return;
  const Message& later = *after.front().message;
  if (!later.follows_read || later.first_psn <= read.last_psn + 1 ||
      read.bytes != read.dma_length.value_or(read.bytes))
    return;
  context_.find(Rule::kPsnOrder, later.row,
                fmt::format("PSN {} to {}, where {} was due", wrapped(later.first_psn),
                            flow.key.dst.text(), wrapped(read.last_psn + 1)));
}

void Transport::orphan(Flow& back, const Packet& packet) {
  if (packet.is_copy) return;
  const std::uint32_t psn = packet.psn();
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
