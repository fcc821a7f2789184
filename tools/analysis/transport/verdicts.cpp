#include <fmt/core.h>

#include "analysis/pairing/rivals.hpp"
#include "analysis/transport/messages.hpp"

// What a message's row says of its outcome, and whether it was left unanswered.
namespace ibscope::analysis {
namespace {

constexpr std::string_view kUnanswered = "unanswered";

}  // namespace

// The answer may have come from a guess that has since been taken back.
bool Message::has_sure_peer() const {
  const auto& partner = flow->run->partner;
  return !flow->is_open() && row.first.frame() > flow->parted_frame &&
         (!answer || (partner && (partner->id == 0 || partner->id == answer->run)));
}

void Messages::judge(Message& message) {
  Row& row = message.row;
  if (message.fatal_nak) {
    row.status = nak_name(*message.fatal_nak);
    row.complete = message.has_start;
  } else if (!message.has_request()) {
    row.leave_incomplete("request not seen");
  } else if (!message.is_whole()) {
    row.leave_incomplete(message.has_start ? "end missing"
                         : message.has_end ? "start missing"
                                           : "start and end missing");
  } else if (is_reliable(message.flow->key.service) && !message.answered) {
    const bool has_some = message.next_response > message.first_psn || message.lost_response;
    row.leave_incomplete(has_some ? "response cut short" : kUnanswered);
  }
  if (message.has_request()) judge_answer(message);
}

void Messages::judge_answer(Message& message) {
  Row& row = message.row;
  const Flow& flow = *message.flow;
  const Omissions& omissions = context_.outcome.omissions;
  // An ACK for a later packet gives a latency only if no earlier ACK can be missing.
  if (const auto& answer = message.answer;
      answer && row.complete && message.has_sure_peer() && omissions.order.empty() &&
      (answer->has_its_psn || (!answer->follows_gap && omissions.data_packets.empty())))
    row.answered_at(answer->time_ns);

  std::optional<Answers> among_rivals;
  if (flow.is_open()) {
    among_rivals = Answers::among_rivals(*flow.run, message.last_psn, patience_, context_);
    const bool is_sure = message.answered ? among_rivals->are_all_given() && !message.fatal_nak
                                          : among_rivals->sent != 0 && among_rivals->given == 0;
    if (!is_sure && (row.complete || row.status == kUnanswered))
      row.leave_incomplete("pairing open");
  }

  if (!message.wants_answer) return;
  if (flow.run->is_answered_unseen()) {
    context_.notice("the capture seems to have only one direction between some hosts");
    return context_.cannot_check(Rule::kUnanswered, "the capture has only one direction");
  }
  if (among_rivals && among_rivals->sent == 0)
    return context_.cannot_check(Rule::kUnanswered, "the QPs could not be paired");
  context_.count(Rule::kUnanswered);
  if (message.answered || is_excused(message) || !is_overdue(message)) return;
  // With an open pairing, an answer must be missing whoever the partners are.
  if (among_rivals && !among_rivals->lack_one() &&
      (among_rivals->are_all_given() || !message.wait.has_retried_in_vain()))
    return;
  context_.find(
      Rule::kUnanswered, row,
      fmt::format("the {} to {}{} with PSN {} got no answer", row.operation, row.dst.text(),
                  among_rivals ? ", or to a QP in step with it," : "", wrapped(message.first_psn)));
}

bool Messages::is_excused(const Message& message) const {
  const Flow& flow = *message.flow;
  const std::uint64_t dreq = flow.connection->dreq;
  // A program whose retries have run out disconnects too, but that is no excuse.
  const bool gave_up = message.wait.has_retried_in_vain() && message.row.retries[1].frame < dreq;
  return flow.failed || flow.reason_to_go_back || (dreq != 0 && !gave_up) ||
         message.row.first.frame() <= flow.parted_frame;
}

// A responder works in order, so a request's turn comes only after the responses before it.
bool Messages::is_overdue(const Message& message) const {
  const Flow& flow = *message.flow;
  Wait wait = message.wait;
  if (message.last_psn >= flow.acked && flow.answered.frame > wait.asked().frame &&
      !message.lost_response) {
    wait.hear_back();
    wait.ask(flow.answered);
  }
  return context_.is_overdue(wait, message.row.first.dir(), patience_);
}

}  // namespace ibscope::analysis
