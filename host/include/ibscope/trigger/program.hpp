#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/trigger/expression.hpp"

// A parsed trigger, in the language of docs/guide/triggers.md.
namespace ibscope::trigger {

// All that a branch or a time-out does to one variable. Unless it only forgets, it stores the
// entry: a timer's start, the number that a value remembers, or a counter's new count.
struct Change {
  [[nodiscard]] bool stores() const { return entry && !forgets; }

  std::size_t variable = 0;
  bool forgets_all = false;  // Before the rest
  EntryPointer entry;        // Null if there is no more to do
  bool forgets = false;      // The entry. For a timer, that is `stop`
  bool from_zero = false;    // A counter is cleared before it is added to
  std::optional<Number> number;
  // A value adds this to its number, modulo the number's width. A counter adds it to its count, or
  // adds its number with this sign.
  std::int64_t amount = 0;
};

// Sets of outputs have one bit for each.
struct Actions {
  // The state that comes next, if one is entered.
  [[nodiscard]] std::optional<std::uint32_t> enters() const {
    return target || !restart ? target : std::optional(0U);
  }

  bool trigger = false;
  bool drop = false;
  bool restart = false;
  std::optional<std::uint32_t> target;
  std::uint32_t keep_bytes = 0;  // 0 for all
  std::uint32_t raise = 0;
  std::uint32_t lower = 0;
  std::uint32_t pulse = 0;
  std::vector<Change> changes;
  std::string text;
  std::string place;  // For messages
};

struct Branch {
  // As in "3 times rnr within 10us".
  [[nodiscard]] std::string text() const;
  // The key that is named if it fires: the first in its condition, or else in its actions. Null if
  // it has none.
  [[nodiscard]] const Entry* keyed_entry() const;
  // If a lost entry leaves it open whether the branch matches, it is passed over. That is harmless
  // if it would have fired. Otherwise later steps may be wrong, and the trigger is disarmed.
  [[nodiscard]] bool doubt_disarms() const { return !actions.trigger || times > 1; }

  Expression when;
  std::uint32_t times = 1;
  Actions actions;
  std::optional<std::uint64_t> within_ns;  // The length of its sliding window
};

struct Timeout {
  std::optional<std::size_t> timer;  // A variable; otherwise it runs from entry to the state
  std::uint64_t time_ns = 0;
  Actions actions;
  std::string text;  // As in "after 1ms"
};

struct State {
  std::string name;
  std::vector<Branch> branches;
  std::vector<Timeout> timeouts;
  std::string place;  // For messages
};

struct Keep {
  std::uint32_t bytes = 0;
  Expression of;
};

struct Program {
  // Takes a one-line sequence or the text of a file. It may use the fields of `description`.
  // Throws InputError.
  static Program parse(std::string_view text, std::string_view origin = "trigger",
                       const protocol::Description* description = nullptr);
  // The same for a file, which may include others.
  static Program load(const std::string& path, const protocol::Description* description = nullptr);

  [[nodiscard]] bool can_fire() const;
  // The button fires the trigger by itself, unless the program makes it an event of its own.
  [[nodiscard]] bool button_triggers() const;
  // How many moves each state is from the start, or from firing. Nothing where there is no way.
  [[nodiscard]] std::vector<std::optional<std::uint32_t>> moves_from_start() const;
  [[nodiscard]] std::vector<std::optional<std::uint32_t>> moves_to_trigger() const;
  // Of the states that were entered, the one that is fewest moves from firing.
  [[nodiscard]] std::uint32_t furthest_state(const std::vector<std::uint64_t>& entries) const;
  // The counters that have no key, as places in `variables`.
  [[nodiscard]] std::vector<std::size_t> plain_counters() const;
  // The entry of a timer's first `start`. Its fields name the key that runs out.
  [[nodiscard]] const Entry* started_as(std::size_t timer) const;
  // Whether it is a timer with a time-out that does not fire. If that is lost, later steps may be
  // wrong.
  [[nodiscard]] bool loss_disarms(std::size_t variable) const;

  std::vector<State> states{State{"start"}};
  std::vector<Expression> drops;
  std::vector<Expression> restarts;
  std::optional<Keep> keep;
  std::vector<Variable> variables;
  bool trigger_restarts = false;  // A trigger without a goto is a restart too, for segments
  bool shows_fields = false;      // Spare extractors take the fields that it tests, for waves
  std::string text;               // With the files that it includes
  std::string origin = "--drop";
  const protocol::Description* description = nullptr;  // The one that it was parsed with
};

// Throws InputError for a field of another protocol. The front ends share the match tables'
// anchors, so it would match something else.
void require_protocol(const Program& program, hw::Protocol protocol,
                      const protocol::Description* description);

// Calls `visit` with each expression: those of the branches, and then those of the rules.
template <typename Visitor>
void for_each_expression(const Program& program, const Visitor& visit) {
  for (const State& state : program.states) {
    for (const Branch& branch : state.branches) visit(branch.when);
  }
  for (const Expression& rule : program.drops) visit(rule);
  for (const Expression& rule : program.restarts) visit(rule);
  if (program.keep) visit(program.keep->of);
}

// Calls `visit` with the actions of each branch and time-out.
template <typename Visitor>
void for_each_actions(const State& state, Visitor visit) {
  for (const Branch& branch : state.branches) visit(branch.actions);
  for (const Timeout& timeout : state.timeouts) visit(timeout.actions);
}

}  // namespace ibscope::trigger
