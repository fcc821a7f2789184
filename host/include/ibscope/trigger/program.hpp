#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/trigger/expression.hpp"

// A parsed trigger, in the language of docs/guide/triggers.md.
namespace ibscope::trigger {

struct Remember {
  std::uint32_t value = 0;
  protocol::Operand operand;
  Value mask = 0;
  std::uint32_t addend = 0;  // Modulo the width of what is remembered

  // From the mask's lowest bit to its highest.
  [[nodiscard]] std::uint32_t width() const;
};

// Sets of counters, timers and outputs have one bit for each.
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
  std::uint32_t count = 0;
  std::uint32_t clear = 0;
  std::uint32_t start = 0;
  std::uint32_t stop = 0;
  std::uint32_t raise = 0;
  std::uint32_t lower = 0;
  std::uint32_t pulse = 0;
  std::vector<Remember> remember;
  std::string text;
};

struct Branch {
  Expression when;
  std::uint32_t times = 1;
  Actions actions;
};

struct Timeout {
  std::optional<std::uint32_t> timer;  // A named one; otherwise it runs from entry to the state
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
  // Takes a one-line sequence or the text of a file. Throws InputError.
  static Program parse(std::string_view text, std::string_view origin = "trigger");
  static Program load(const std::string& path);

  [[nodiscard]] bool can_fire() const;
  // The button fires the trigger by itself, unless the program makes it an event of its own.
  [[nodiscard]] bool button_triggers() const;
  // How many moves each state is from the start, or from firing. Nothing where there is no way.
  [[nodiscard]] std::vector<std::optional<std::uint32_t>> moves_from_start() const;
  [[nodiscard]] std::vector<std::optional<std::uint32_t>> moves_to_trigger() const;

  std::vector<State> states{State{"start"}};
  std::vector<Expression> drops;
  std::vector<Expression> restarts;
  std::optional<Keep> keep;
  std::vector<std::string> counters;
  std::vector<std::string> timers;
  std::vector<std::string> values;
  bool trigger_restarts = false;  // A trigger without a goto is a restart too, for segments
  std::string text;
  std::string origin = "--drop";
};

// Throws InputError for a field of another protocol. The front ends share the match tables'
// anchors, so it would match something else.
void require_protocol(const Program& program, hw::Protocol protocol);

// Calls `visit` with the actions of each branch and time-out.
template <typename Visitor>
void for_each_actions(const State& state, Visitor visit) {
  for (const Branch& branch : state.branches) visit(branch.actions);
  for (const Timeout& timeout : state.timeouts) visit(timeout.actions);
}

}  // namespace ibscope::trigger
