#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "ibscope/hw.hpp"

namespace ibscope::analysis {

// How far a pass has got in its trace.
struct Progress {
  std::uint64_t frame = 0;
  std::uint64_t now_ns = 0;
  std::uint64_t gaps = 0;     // Times that the capture missed something
  std::uint64_t losses = 0;   // Those, and packets that their receiver would discard
  std::uint64_t loss_ns = 0;  // The time of the latest, or of the first frame
  // For how long each direction may have been paused so far. No answer is late in that time.
  std::array<std::uint64_t, hw::kDirections> paused_ns{};
};

// When the gaps of a trace may have begun. A capture tool reports a loss only with the next packet
// that it gets, so in each direction a gap reaches back to the packet before.
class GapTimes {
 public:
  void add_packet(std::uint8_t dir, const Progress& now) { last_[dir] = {now.frame, now.now_ns}; }
  void add_gap() {
    began_.push_back(last_);
    if (began_.size() <= kMostKept) return;
    began_.pop_front();
    ++forgotten_;
  }

  // Up to which time nothing in that direction was missed, between two places in the trace.
  [[nodiscard]] std::uint64_t watched_until(const Progress& from, const Progress& to,
                                            std::uint8_t dir) const {
    return from.gaps >= to.gaps ? to.now_ns : start_of(from.gaps, dir).time_ns;
  }
  // Whether a gap that was reported between the two places had begun at the first.
  [[nodiscard]] bool had_begun(const Progress& from, const Progress& to, std::uint8_t dir) const {
    return from.gaps < to.gaps && start_of(from.gaps, dir).frame < from.frame;
  }

 private:
  static constexpr std::size_t kMostKept = 100'000;

  struct Place {
    std::uint64_t frame = 0;
    std::uint64_t time_ns = 0;
  };

  [[nodiscard]] Place start_of(std::uint64_t gap, std::uint8_t dir) const {
    return gap < forgotten_ ? Place() : began_[gap - forgotten_][dir];
  }

  std::array<Place, hw::kDirections> last_{};
  std::deque<std::array<Place, hw::kDirections>> began_;
  std::uint64_t forgotten_ = 0;
};

// A trace may end while an answer is on its way. This says how long is too long.
class Patience {
 public:
  static constexpr std::uint64_t kUsualLatencyNs = 10'000;

  void note(std::uint64_t latency_ns) {
    longest_ns_ = std::max(longest_ns_.value_or(1), latency_ns);
  }
  [[nodiscard]] bool ran_out(std::uint64_t asked_ns, std::uint64_t now_ns,
                             std::uint64_t factor = kFactor) const {
    return now_ns > asked_ns &&
           (now_ns - asked_ns) / factor >= longest_ns_.value_or(kUsualLatencyNs);
  }

 private:
  static constexpr std::uint64_t kFactor = 10;

  std::optional<std::uint64_t> longest_ns_;
};

// A request that waits for its answer.
class Wait {
 public:
  void ask(const Progress& now) { asked_ = now; }
  // Call it before ask(), for a request that is sent again since no answer came.
  void time_out(const Progress& now) {
    if (now.gaps != asked_.gaps) return hear_back();
    if (retries_++ == 0) first_retry_ns_ = now.now_ns;
  }
  // Some answer came, if only a NAK or a part, or may have come in a gap.
  void hear_back() { retries_ = 0; }

  [[nodiscard]] const Progress& asked() const { return asked_; }
  // A single retry may well be answered just after the trace ends.
  [[nodiscard]] bool has_retried_in_vain() const { return retries_ >= 2; }
  [[nodiscard]] std::uint64_t first_retry_ns() const { return first_retry_ns_; }

 private:
  Progress asked_;
  std::uint64_t retries_ = 0;
  std::uint64_t first_retry_ns_ = 0;
};

}  // namespace ibscope::analysis
