#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "ibscope/trigger/program.hpp"

namespace ibscope::trigger {

// What one event or time-out did.
struct Step {
  // The actions that it carried out, unless it was a restart rule's.
  [[nodiscard]] const Actions* actions() const {
    if (timeout != nullptr) return &timeout->actions;
    return branch != nullptr && matches == branch->times ? &branch->actions : nullptr;
  }

  std::uint64_t time_ns = 0;
  std::uint32_t from = 0;
  const Branch* branch = nullptr;  // It matched, though perhaps not yet often enough
  const Timeout* timeout = nullptr;
  const Expression* restart_rule = nullptr;
  std::uint32_t matches = 0;  // Of the branch so far, or in its window
  bool trigger = false;
  bool drop = false;
  std::uint32_t keep_bytes = UINT32_MAX;
  std::optional<hw::OutputChange> output;
  // The key of a timer that ran out, or of a branch that fires.
  const Entry* entry = nullptr;
  std::uint64_t key = 0;
};

// Runs a parsed program on the host. It shares nothing with the compiler, so it checks that too.
// The program must outlive it.
class Machine {
 public:
  // `keys` is the size of the key tables. Without one, no entry is ever lost.
  Machine(const Program& program, std::uint64_t start_ns,
          std::optional<std::uint32_t> keys = hw::sequencer::kMaxKeys);

  // Whether a time-out acts before an event at this time. If so, call expire(), and ask again.
  [[nodiscard]] bool due(std::uint64_t time_ns) const { return time_ns > deadline_ns_; }
  // Of the next time-out; the largest number if no timer runs.
  [[nodiscard]] std::uint64_t deadline_ns() const { return deadline_ns_; }
  Step expire();
  Step take(const protocol::Subject& subject);

  [[nodiscard]] std::uint32_t state() const { return state_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  // How often each state was entered.
  [[nodiscard]] const std::vector<std::uint64_t>& entries() const { return entries_; }
  [[nodiscard]] std::uint64_t keys_lost() const { return keys_lost_; }
  // Whether a step has depended on a lost entry, since the last restart rule or ever. The machine
  // may then be in the wrong state, so only the button fires it.
  [[nodiscard]] bool is_disarmed() const { return is_disarmed_; }
  [[nodiscard]] bool was_disarmed() const { return was_disarmed_; }

 private:
  // What a branch has matched since the entry to the state, or since it last acted.
  struct Matches {
    std::uint32_t count = 0;
    std::deque<std::uint64_t> times_ns;  // Those in its sliding window
  };

  const Branch* choose(const protocol::Subject& subject);
  std::uint32_t count_match(const Branch& branch);
  void act(const Actions& actions, Step& step, const protocol::Subject* subject = nullptr);
  void apply(const Change& change, const protocol::Subject* subject);
  void disarm() { is_disarmed_ = was_disarmed_ = true; }
  void find_deadline();

  const Program& program_;
  bool button_triggers_;
  std::uint32_t state_ = 0;
  Memory memory_;
  std::vector<Matches> matches_;  // Per branch of the state
  std::vector<std::uint64_t> entries_;
  std::optional<std::uint64_t> entered_ns_;  // Until the state's own time-out has acted
  std::uint64_t keys_lost_ = 0;
  bool is_disarmed_ = false;
  bool was_disarmed_ = false;
  std::uint8_t levels_ = 0;
  std::uint64_t now_ns_;
  std::uint64_t deadline_ns_ = UINT64_MAX;
  const Timeout* next_timeout_ = nullptr;
};

}  // namespace ibscope::trigger
