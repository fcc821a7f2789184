#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ibscope/trigger/program.hpp"

namespace ibscope::trigger {

// What one event or time-out did.
struct Step {
  std::uint64_t time_ns = 0;
  std::uint32_t from = 0;
  const Branch* branch = nullptr;  // It matched, though perhaps not yet often enough
  const Timeout* timeout = nullptr;
  const Expression* restart_rule = nullptr;
  std::uint32_t matches = 0;  // Of the branch so far
  bool trigger = false;
  bool drop = false;
  std::uint32_t keep_bytes = UINT32_MAX;
  std::optional<hw::OutputChange> output;
};

// Runs a parsed program on the host. It shares nothing with the compiler, so it checks that too.
// The program must outlive it.
class Machine {
 public:
  Machine(const Program& program, std::uint64_t start_ns);

  // Whether a time-out acts before an event at this time. If so, call expire(), and ask again.
  [[nodiscard]] bool due(std::uint64_t time_ns) const { return time_ns > deadline_ns_; }
  // Of the next time-out; the largest number if no timer runs.
  [[nodiscard]] std::uint64_t deadline_ns() const { return deadline_ns_; }
  Step expire();
  Step take(const protocol::Subject& subject);

  [[nodiscard]] std::uint32_t state() const { return state_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

 private:
  void act(const Actions& actions, Step& step);
  void remember(const Remember& remember, const protocol::Subject& subject);
  void find_deadline();
  [[nodiscard]] std::size_t timer_of(const Timeout& timeout) const;

  const Program& program_;
  bool button_triggers_;
  std::uint32_t state_ = 0;
  Memory memory_;
  std::vector<std::uint32_t> matches_;                    // Per branch of the state
  std::vector<std::optional<std::uint64_t>> started_ns_;  // The named timers, then the state's
  std::uint8_t levels_ = 0;
  std::uint64_t now_ns_;
  std::uint64_t deadline_ns_ = UINT64_MAX;
  const Timeout* next_timeout_ = nullptr;
};

}  // namespace ibscope::trigger
