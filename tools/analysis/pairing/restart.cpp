#include "analysis/pairing/restart.hpp"

#include <cstdlib>

namespace ibscope::analysis {
namespace {

// Without an MSN to go by, only a long pause speaks for another program.
constexpr std::uint64_t kLongPauseNs = 1'000'000'000;
constexpr std::uint64_t kPauseBeforeFarJumpNs = 100'000'000;

}  // namespace

bool Restart::is_possible(const Run& run, const Packet& request, const Progress& now) {
  if (!run.requests || now.now_ns - run.last.now_ns < kShortestPauseNs || !request.role.starts)
    return false;
  const Psn ahead = unwrap(request.psn(), run.requests->next) - run.requests->next;
  return ahead < 0 || ahead > run.requests->slack;
}

Restart::Restart(const Run& run, const Run* partner, const Packet& request, const Progress& now)
    : key_(run.key),
      partner_(partner != nullptr ? std::optional(partner->key) : std::nullopt),
      before_(run.requests.value_or(Run::Requests())),
      answers_before_(partner != nullptr ? partner->responses : std::nullopt),
      pause_ns_(now.now_ns - run.last.now_ns),
      psn_(unwrap(request.psn(), before_.next)),
      repeats_first_(request.digest() == before_.first_digest),
      fetches_(fetches(request.role.operation)),
      highest_(psn_),
      messages_(request.role.ends) {}

std::optional<bool> Restart::hear(const Packet& later, bool is_stranger) {
  const FlowKey key = FlowKey::of(later);
  const Psn psn = unwrap(later.psn(), psn_);
  if (!later.opcode.response) {
    if (key != key_ || psn <= highest_) return std::nullopt;
    highest_ = psn;
    messages_ += later.role.ends;
  } else if (key == partner_ && later.has(protocol::Header::kAeth)) {
    const std::uint32_t msn = later.read(protocol::kAethMsn);
    // A responder that still waits for the old PSN has not been reset.
    if (later.is_sequence_nak() && later.psn() == wrapped(before_.next)) return false;
    const bool counts = answers_before_ && (msn != 0 || answers_before_->msn != 0);
    return counts ? verdict_by_msn(msn) : verdict_without_msn();
  } else if (is_stranger && key.src == key_.dst.address && key.dst.address == key_.src) {
    has_new_partner_ |= psn >= psn_ && psn <= highest_;
  }
  return std::nullopt;
}

bool Restart::verdict_by_msn(std::uint32_t msn) const {
  const Psn old_msn = answers_before_ ? answers_before_->msn : 0;
  const bool went_back = unwrap(msn, old_msn) < old_msn;
  const bool counts_from_zero = msn <= messages_;
  if (wrapped(psn_) == wrapped(before_.first)) {
    // The response to a read or an atomic that is sent again may have its old MSN.
    return !repeats_first_ || (went_back && (!fetches_ || pause_ns_ >= kLongPauseNs));
  }
  if (psn_ >= before_.next) return went_back || counts_from_zero;
  if (psn_ < before_.first) return counts_from_zero || (went_back && !fetches_);
  return went_back && counts_from_zero;
}

bool Restart::verdict_without_msn() const {
  // A first request that is sent again gets its first answer from a new QP too.
  if (has_new_partner_ && (answers_before_ || psn_ >= before_.next || psn_ < before_.first))
    return true;
  if (wrapped(psn_) == wrapped(before_.first) && !repeats_first_) return true;
  if (psn_ < before_.next && !is_reliable(key_.service)) return true;
  if (std::abs(psn_ - before_.next) > kWidestJump) return pause_ns_ >= kPauseBeforeFarJumpNs;
  if (pause_ns_ < kLongPauseNs) return false;
  if (psn_ >= before_.next) return psn_ - before_.next > kLongestLoss;
  // If only the last ACK was lost on its way, the retry begins with the last message.
  return answers_before_ && psn_ < before_.last_message &&
         unwrap(answers_before_->highest, before_.next) >= before_.last_message;
}

}  // namespace ibscope::analysis
