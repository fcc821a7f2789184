#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/trigger/machine.hpp"

namespace ibscope::trigger {

// How nearly an event matched a branch.
struct NearMiss {
  const Branch* branch = nullptr;
  std::uint32_t failing = 0;  // The fewest comparisons that would have to change
  Value distance = 0;         // Of the one named below from passing; the largest for no number
  std::string comparison;
  std::string found;  // What the event had instead
  std::uint64_t frame = 0;
  std::uint64_t time_ns = 0;
  std::optional<Kind> wanted_kind{};  // If that comparison asks for another kind of event
};

// An event that matched a branch after a time-out had left its state.
struct LateMatch {
  const Branch* branch = nullptr;
  std::uint64_t late_ns = 0;
  std::uint64_t frame = 0;
  std::uint64_t time_ns = 0;
};

// The longest that a named timer ran without running out.
struct LongestRun {
  std::uint64_t time_ns = 0;
  std::uint64_t key = 0;
};

struct StateHistory {
  protocol::Kinds kinds = 0;  // Of the events that came in it
  std::uint64_t longest_stay_ns = 0;
  std::optional<NearMiss> closest;
  const Branch* most_matched = nullptr;  // A branch that matched, but not often enough
  std::uint32_t most_matches = 0;
  std::optional<LateMatch> least_late;
};

// Watches a machine run, to say afterwards why it did not fire.
class Diagnosis {
 public:
  Diagnosis(const Program& program, std::uint64_t start_ns);

  void before_event(const Machine& machine, const protocol::Subject& subject);
  void after_step(const Machine& machine, const Step& step);

  // Nothing if the timer never ran.
  [[nodiscard]] const std::optional<LongestRun>& longest_run(std::size_t timer) const {
    return longest_runs_[timer];
  }
  [[nodiscard]] const StateHistory& history(std::uint32_t state) const { return histories_[state]; }

 private:
  [[nodiscard]] bool makes_progress(std::uint32_t state, const Actions& actions) const;
  void watch_timers(const Machine& machine, std::uint64_t time_ns);
  void find_late_matches(const Machine& machine, const protocol::Subject& subject);

  const Program& program_;
  std::vector<std::optional<std::uint32_t>> moves_to_trigger_;
  std::vector<StateHistory> histories_;
  std::vector<std::optional<std::uint64_t>> timed_out_ns_;  // Per state, until its next match
  std::vector<std::optional<LongestRun>> longest_runs_;     // Per variable
  std::uint64_t entered_ns_;
};

}  // namespace ibscope::trigger
