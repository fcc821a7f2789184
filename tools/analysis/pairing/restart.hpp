#pragma once

#include <optional>

#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// A request that comes after a pause, with another PSN than the one that is due. It is a retry, or
// a fault, or the start of another program that got the same QP number. The responder's MSN tells
// which: it counts from zero for each use of a QP.
class Restart {
 public:
  // To set a QP up anew takes longer than this.
  static constexpr std::uint64_t kShortestPauseNs = 1'000'000;
  // A jump of a few PSNs looks more like lost packets than like a new first PSN.
  static constexpr Psn kLongestLoss = 256;

  static bool is_possible(const Run& run, const Packet& request, const Progress& now);

  // `partner` is null if the run has none.
  Restart(const Run& run, const Run* partner, const Packet& request, const Progress& now);

  // Give it the packets that follow, until it has a verdict. `is_stranger` says that the packet's
  // QP has not been seen before.
  std::optional<bool> hear(const Packet& later, bool is_stranger);
  // For when no more packets can be waited for.
  [[nodiscard]] bool verdict_without_msn() const;

 private:
  [[nodiscard]] bool verdict_by_msn(std::uint32_t msn) const;

  FlowKey key_;
  std::optional<FlowKey> partner_;
  Run::Requests before_;
  std::optional<Run::Responses> answers_before_;
  std::uint64_t pause_ns_;
  Psn psn_;
  bool repeats_first_;  // It has the bytes of the run's first request
  bool fetches_;
  Psn highest_;             // Since the pause
  std::uint32_t messages_;  // The same
  bool has_new_partner_ = false;
};

}  // namespace ibscope::analysis
