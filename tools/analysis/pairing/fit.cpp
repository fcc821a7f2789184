#include "analysis/pairing/fit.hpp"

#include <algorithm>

namespace ibscope::analysis {
namespace {

using Request = History::Request;
using Response = History::Response;

// A responder counts the messages that it has completed, so its MSN all but names its partner.
constexpr double kOddityOfWrongMsn = 16;
// A responder may acknowledge any packet, but seldom does so unasked in the middle of a message.
constexpr double kOddityOfUnusualAck = 6;
constexpr double kOddityOfIgnoredNak = 8;
constexpr double kOddityOfRetryAfterAnswer = 14;
constexpr double kOddityOfLostRequest = 3;

// A partner that stops answering leaves a send queue's worth unanswered, and is a partner still.
constexpr int kMostUnanswered = 8;
// With so many more faults than good responses, the rest need not be looked at.
constexpr int kHopeless = 16;

// Walks through a responder's history, and looks each response up in a requester's.
class Comparison {
 public:
  Comparison(const History& requester, const Circumstances& circumstances)
      : requester_(requester),
        circumstances_(circumstances),
        omissions_(circumstances.context.outcome.omissions) {}

  void add(const Response& response) {
    const auto& requests = requester_.requests;
    const Psn psn = requests.empty() ? 0 : unwrap(wrapped(response.first), requests.back().first);
    const Request* const request = look_up(psn);
    if (request == nullptr) {
      fit.unasked += is_unasked(response);
      return;
    }
    const Request* const next = request == &requests.back() ? nullptr : request + 1;
    const bool next_may_be_lost =
        !omissions_.data_packets.empty() ||
        request->at.losses != (next != nullptr ? next->at : circumstances_.now).losses;
    const bool is_next_ahead = next != nullptr && next->first_frame < response.frame;
    if (response.type == Response::Type::kOutOfSequence &&
        (psn <= request->last + 1 || is_next_ahead)) {
      ++fit.explained;
      if (psn <= request->last && request->retry_frame == 0) fit.oddity += kOddityOfIgnoredNak;
    } else if (psn <= request->last && answers(response, psn, *request)) {
      explain(response, psn, *request);
    } else if (may_be_retry(*request) && response.frame < request->first_frame &&
               !is_unasked(response)) {
      note_retry_after_answer();
    } else if (psn != request->first && next_may_be_lost &&
               (psn > request->last || request->operation == Operation::kRead)) {
      fit.unasked += is_unasked(response);
      fit.oddity += kOddityOfLostRequest;
    } else if (psn <= request->last || !is_next_ahead) {
      ++fit.faults;
    }
  }

  // Whether the capture must have seen the request that this answers.
  [[nodiscard]] bool is_unasked(const Response& response) const {
    return omissions_.data_packets.empty() && response.watched_ns / 2 > circumstances_.latency_ns;
  }

  Fit fit;

 private:
  // The first that the capture has of a request may be a retry, if it could miss the original.
  [[nodiscard]] bool may_be_retry(const Request& request) const {
    return &request == requester_.requests.data() || (&request)[-1].at.losses != request.at.losses;
  }

  // Most responses are for the request after that of the one before.
  const Request* look_up(Psn psn) {
    const auto& requests = requester_.requests;
    const bool is_next = latest_ != nullptr && latest_ + 1 < &requests.back() &&
                         latest_[1].first <= psn && psn < latest_[2].first;
    return latest_ = is_next ? latest_ + 1 : requester_.at_or_before(psn);
  }

  [[nodiscard]] bool answers(const Response& response, Psn psn, const Request& request) const {
    const std::uint64_t asked = psn == request.last ? request.at.frame : request.first_frame;
    if (asked > response.frame && omissions_.order.empty()) return false;
    if (response.type == Response::Type::kAtomic) return is_atomic(request.operation);
    if (response.type != Response::Type::kRead) return true;
    if (!is_answered_like_read(request.operation)) return false;
    if (psn != request.first) return !response.starts || request.retry_frame != 0;
    return response.starts &&
           (!response.ends || request.read_bytes.value_or(response.bytes) == response.bytes);
  }

  void explain(const Response& response, Psn psn, const Request& request) {
    ++fit.explained;
    const bool is_ack = response.type == Response::Type::kAcknowledge;
    if (response.type == Response::Type::kRefusal) return;
    if (is_ack && (fetches(request.operation) || psn != request.last ||
                   (!request.ends && !request.wants_answer))) {
      fit.oddity += kOddityOfUnusualAck;
      return;
    }
    if (request.retry_frame > response.frame) note_retry_after_answer();
    // The MSN in a read's response may or may not count the read.
    if (is_ack) check_msn(response.msn, request);
    if (request.retry_frame == 0 && response.starts && omissions_.order.empty()) {
      fit.latency.add(request.at.now_ns, response.time_ns);
      note_turnaround(response);
    }
  }

  // One lost answer makes the requester send many requests again, so it counts once.
  void note_retry_after_answer() {
    if (!std::exchange(has_retried_after_answer_, true)) fit.oddity += kOddityOfRetryAfterAnswer;
  }

  void note_turnaround(const Response& response) {
    const auto& requests = requester_.requests;
    while (upcoming_ < requests.size() && requests[upcoming_].first_ns < response.end_ns)
      ++upcoming_;
    if (upcoming_ < requests.size())
      fit.turnaround.add(response.end_ns, requests[upcoming_].first_ns);
  }

  // Some responders, simulated ones above all, leave the MSN as it is.
  void check_msn(std::uint32_t msn, const Request& request) {
    constexpr std::uint32_t kMsnMask = (1U << protocol::kAethMsn.bits) - 1;
    if (counted_ == nullptr) {
      const Request& oldest = requester_.requests.front();
      const std::uint32_t forgotten = oldest.messages - oldest.ends;
      if (msn != 0 && msn < request.messages - forgotten) fit.oddity += kOddityOfWrongMsn;
    } else if (msn != msn_ && request.holes == counted_->holes &&
               ((msn - msn_ - (request.messages - counted_->messages)) & kMsnMask) != 0) {
      fit.oddity += kOddityOfWrongMsn;
    }
    counted_ = &request;
    msn_ = msn;
  }

  const History& requester_;
  const Circumstances& circumstances_;
  const Omissions& omissions_;
  const Request* latest_ = nullptr;
  std::size_t upcoming_ = 0;          // The first request after the latest response
  const Request* counted_ = nullptr;  // By the latest ACK, whose MSN was `msn_`
  std::uint32_t msn_ = 0;
  bool has_retried_after_answer_ = false;
};

int count_unanswered(const History& requester, const History& responder, std::uint8_t back,
                     const Circumstances& circumstances) {
  const Context& context = circumstances.context;
  if (requester.requests.empty() || !context.outcome.omissions.data_packets.empty()) return 0;
  Patience patience;
  patience.note(circumstances.latency_ns);
  const Request* request = requester.requests.data();
  if (!responder.responses.empty()) {
    const Request* const answered = requester.at_or_before(
        unwrap(wrapped(responder.responses.back().last), requester.requests.back().first));
    if (answered != nullptr) request = answered + 1;
  }
  int count = 0;
  for (; request <= &requester.requests.back() && count < kMostUnanswered; ++request) {
    count += request->wants_answer &&
             patience.ran_out(request->at.now_ns, context.gap_times.watched_until(
                                                      request->at, circumstances.now, back));
  }
  return count;
}

}  // namespace

void Fit::Timing::add(std::uint64_t from_ns, std::uint64_t to_ns) {
  const std::uint64_t ns = to_ns - std::min(to_ns, from_ns);
  const double before = static_cast<double>(ns) - mean;
  mean += before / ++count;
  squares += before * (static_cast<double>(ns) - mean);
  longest_ns = std::max(longest_ns, ns);
}

Fit Fit::of(const History& requester, const History& responder, std::uint8_t back,
            const Circumstances& circumstances) {
  Comparison comparison(requester, circumstances);
  Fit& fit = comparison.fit;
  for (const Response& response : responder.responses) {
    comparison.add(response);
    if (fit.faults > fit.explained + kHopeless) {
      fit.explained = 0;
      return fit;
    }
  }
  fit.unanswered = count_unanswered(requester, responder, back, circumstances);
  return fit;
}

}  // namespace ibscope::analysis
