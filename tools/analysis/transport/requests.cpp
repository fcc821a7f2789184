#include <fmt/core.h>

#include "analysis/copies.hpp"
#include "analysis/transport/transport.hpp"
#include "ibscope/protocol/constants.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

bool repeats(const Message& message, Psn psn, const Packet& packet) {
  const bool may_be_rest_of_read = message.operation == Operation::kRead &&
                                   packet.role.operation == Operation::kRead &&
                                   psn < message.flow->next;
  return message.has_request() &&
         psn <= (may_be_rest_of_read ? message.furthest_psn : message.last_psn);
}

bool goes_on_with(const Message& message, Psn psn, Operation operation) {
  return message.has_request() && !message.has_end && message.last_psn + 1 == psn &&
         message.operation == operation;
}

}  // namespace

void Transport::request(Flow& flow, const Packet& packet) {
  if (const Psn psn = unwrap(packet.psn(), flow.next); packet.is_copy && flow.started) {
    if (Message* const original = Messages::at_or_before(flow, psn);
        original != nullptr && repeats(*original, psn, packet))
      original->row.frames.add(packet.frame());
    return;
  }
  const bool follows_read = flow.slack != 0 && flow.losses == context_.losses;
  const Psn psn = follow_psn(flow, packet);
  const bool is_resent = psn < flow.next;
  Message* const known = Messages::at_or_before(flow, psn);
  const bool is_repeat = known != nullptr && repeats(*known, psn, packet);
  Message& message = is_repeat ? *known : extend(flow, psn, packet);
  if (is_resent && !is_repeat) context_.note_late_packet(flow.skip_frame);
  if (message.operation != packet.role.operation) {
    context_.find(Rule::kOpcodeOrder, packet,
                  fmt::format("PSN {} was part of a {}, and is now {}", wrapped(psn),
                              name_in(kOperationNames, message.operation), packet.opcode.name));
  }
  message.row.frames.add(packet.frame());
  message.asked_ns = packet.time_ns();
  message.was_asked_again |= is_resent;
  message.follows_read |= follows_read && !is_resent && psn <= flow.next + flow.slack;
  message.wants_answer |= packet.wants_answer();
  if (is_resent && std::exchange(message.round, flow.round) != flow.round) {
    message.row.add_retry(
        {packet.frame(), flow.round_cause.cause, flow.round_cause.cause_frame, packet.time_ns()});
    flow.round_cause.cause == Retry::Cause::kTimeOut ? message.wait.time_out(context_)
                                                     : message.wait.hear_back();
  }
  message.wait.ask(context_);

  const bool is_read = message.operation == Operation::kRead;
  flow.cursor = (is_read ? std::max(psn, message.last_psn) : psn) + 1;
  if (!is_resent) {
    flow.next = flow.cursor;
    flow.slack = is_read ? message.furthest_psn - message.last_psn : 0;
    flow.in_progress = packet.role.ends ? std::nullopt : std::optional(packet.role.operation);
    flow.losses = context_.losses;
    flow.knows_opcode = true;
  }
  if (!is_repeat) grown(message);
}

// A packet whose opcode we do not know may well take a PSN, but only from its own QP.
void Transport::pass_over(const Packet& packet) {
  Flow* const flow = connections_.find(FlowKey::of(packet));
  if (flow == nullptr || !flow->started) return;
  const Psn psn = unwrap(packet.psn(), flow->next);
  if (psn < flow->next || psn > flow->next + flow->slack) return;
  flow->next = flow->cursor = psn + 1;
  flow->slack = 0;
  flow->knows_opcode = false;
}

Psn Transport::follow_psn(Flow& flow, const Packet& packet) {
  const Psn psn = unwrap(packet.psn(), flow.next);
  const bool saw_all = flow.started && flow.losses == context_.losses;
  const Psn lowest = is_reliable(flow.key.service) ? flow.acked - kWidestJump : flow.next;
  if (saw_all) context_.count(Rule::kPsnOrder);
  if (saw_all && (psn < lowest || psn > flow.next + flow.slack)) {
    if (psn > flow.next) flow.skip_frame = packet.frame();
    context_.suspect(Rule::kPsnOrder, packet, packet.subject.record.dir,
                     fmt::format("PSN {} to {}, where {} was due", wrapped(psn),
                                 flow.key.dst.text(), wrapped(flow.next)),
                     psn > flow.next);
  } else if (saw_all && psn >= flow.next && flow.knows_opcode) {
    check_opcode(flow, psn, packet);
  }
  if (!flow.started || psn < lowest || psn > flow.next + flow.slack + kWidestJump) {
    if (flow.started && psn < flow.next) context_.note_late_packet(flow.skip_frame);
    messages_.close_all(flow);
    flow.started = true;
    flow.failed = false;
    flow.next = flow.cursor = flow.acked = psn;
  }
  if (psn < flow.cursor) {
    ++flow.round;
    flow.sent.retries += context_.counts(packet.frame());
    const bool is_early = packet.time_ns() - flow.requested_ns < Copies::kShortestTimeOutNs;
    // A response that passes over a read tells the requester that the read's own was lost.
    const Message* const first = Messages::at_or_before(flow, psn);
    const bool was_passed_over = first != nullptr && fetches(first->operation) &&
                                 !first->answered && first->last_psn < flow.acked &&
                                 flow.answered.frame > first->wait.asked().frame;
    flow.round_cause = flow.reason_to_go_back.value_or(
        Retry{.cause = was_passed_over                     ? Retry::Cause::kLostResponse
                       : is_early && psn == flow.requested ? Retry::Cause::kDuplicate
                                                           : Retry::Cause::kTimeOut});
    flow.reason_to_go_back.reset();
  }
  flow.requested = psn;
  flow.requested_ns = packet.time_ns();
  return psn;
}

void Transport::check_opcode(const Flow& flow, Psn psn, const Packet& packet) {
  context_.count(Rule::kOpcodeOrder);
  const Role& role = packet.role;
  if (role.starts ? !flow.in_progress || role.operation == Operation::kResync
                  : flow.in_progress == role.operation)
    return;
  std::string text = flow.in_progress
                         ? fmt::format("{} inside a {}", packet.opcode.name,
                                       name_in(kOperationNames, *flow.in_progress))
                         : fmt::format("{} with no first packet before it", packet.opcode.name);
  // After a read of unknown length in packets, a first packet may be missing unnoticed.
  if (psn == flow.next) return context_.find(Rule::kOpcodeOrder, packet, std::move(text));
  context_.suspect(Rule::kOpcodeOrder, packet, packet.subject.record.dir, std::move(text));
}

// Adds a packet that was not seen before to its message, or makes one.
Message& Transport::extend(Flow& flow, Psn psn, const Packet& packet) {
  Message* message = Messages::at_or_before(flow, psn);
  Message* const asked_for = message != nullptr && message->first_psn == psn ? message : nullptr;
  if (asked_for != nullptr) message = Messages::at_or_before(flow, psn - 1);

  if (message != nullptr && !packet.role.starts &&
      goes_on_with(*message, psn, packet.role.operation)) {
    if (asked_for != nullptr) messages_.join(*message, *asked_for);
  } else {
    if (!is_reliable(flow.key.service)) messages_.close_all(flow);
    message = asked_for != nullptr && is_reliable(flow.key.service)
                  ? asked_for
                  : &messages_.open(flow, psn, packet);
    if (message == asked_for) message->row.first.take_bytes(SavedPacket(packet.subject));
    start(*message, packet);
  }
  message->last_psn = psn;
  message->has_end = packet.role.ends;
  message->answered = false;
  const auto end_with = [&](Header header, std::string_view label) {
    const auto value = load_big<std::uint32_t>(packet.subject.layout.from(header).data());
    message->ending = TextBuffer().add(label, Hex{value}).view();
  };
  if (packet.holds(Header::kImmdt)) end_with(Header::kImmdt, " immediate ");
  if (packet.holds(Header::kIeth)) end_with(Header::kIeth, " invalidate ");
  if (message->operation == Operation::kRead) {
    fit_read(*message);
  } else if (is_atomic(message->operation)) {
    message->bytes = sizeof(std::uint64_t);
  } else {
    take_payload(*message, packet);
  }
  return *message;
}

void Transport::start(Message& message, const Packet& packet) {
  message.operation = packet.role.operation;
  message.has_start = packet.role.starts;
  message.next_response = message.first_psn;
  const Bytes remote =
      packet.subject.layout.from(packet.has(Header::kReth) ? Header::kReth : Header::kAtomiceth);
  if (!packet.holds(Header::kReth) && !packet.holds(Header::kAtomiceth)) return;
  message.has_address = true;
  message.address = static_cast<std::uint64_t>(read_bits(remote, kRethVa.bit, kRethVa.bits));
  message.key = read_field(remote, kRethRKey);
  message.dma_length = packet.dma_length();
}

void Transport::fit_read(Message& message) {
  const std::uint32_t mtu = message.flow->connection->mtu;
  message.last_psn = message.first_psn +
                     packets_for(message.dma_length.value_or(0), mtu != 0 ? mtu : kLargestMtu) - 1;
  message.furthest_psn =
      message.first_psn + most_packets_for(message.dma_length, mtu != 0 ? mtu : kSmallestMtu) - 1;
}

// The new packet may have closed a hole, or ended the message.
void Transport::grown(Message& message) {
  Flow& flow = *message.flow;
  if (fetches(message.operation)) return;
  if (Message* const later = Messages::at_or_before(flow, message.last_psn + 1);
      later != &message && later->has_request() && !later->has_start &&
      goes_on_with(message, later->first_psn, later->operation)) {
    messages_.join(message, *later);
  }
  if (!message.has_end) return;
  if (message.has_start) deliver(message);
  message.answered |= message.last_psn < flow.acked;
  if (!is_reliable(flow.key.service)) {
    messages_.close(message);
  } else if (message.answered) {
    messages_.settle(message);
  }
}

}  // namespace ibscope::analysis
