#include "analysis/pairing/rivals.hpp"

namespace ibscope::analysis {

Answers Answers::among_rivals(const Run& requester, Psn psn, const Patience& patience,
                              const Context& context) {
  Answers answers;
  for (const auto& rival : requester.rivals->runs) {
    const auto run = rival.lock();
    if (!run) continue;
    const bool is_on_its_side = run->side == requester.side;
    if (const auto& requests = run->requests; requests && is_on_its_side)
      answers.may_be_sent |=
          unwrap(wrapped(psn), requests->next) < requests->next + requests->slack;
    if (const auto& requests = run->requests;
        requests && is_on_its_side && unwrap(wrapped(psn), requests->next) < requests->next) {
      ++answers.sent;
      answers.overdue +=
          patience.ran_out(requests->at.now_ns,
                           context.gap_times.watched_until(requests->at, context, run->dir ^ 1));
    }
    if (const auto& responses = run->responses;
        responses && (!is_on_its_side || requester.hosts->is_loopback))
      answers.given += unwrap(wrapped(psn), responses->highest) <= responses->highest;
  }
  return answers;
}

}  // namespace ibscope::analysis
