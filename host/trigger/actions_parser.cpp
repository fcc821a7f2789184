#include "actions_parser.hpp"

#include <algorithm>

namespace ibscope::trigger {
namespace {

std::uint32_t take_index(Tokens& tokens, const std::vector<std::string>& names,
                         std::string_view what, std::string_view complaint) {
  const Token& name = tokens.expect_word(what);
  return static_cast<std::uint32_t>(tokens.index_of(
      name, name.text.substr(name.text.starts_with('$') ? 1 : 0), names, complaint));
}

std::uint32_t take_output(Tokens& tokens) {
  if (!tokens.accept({"output", "out"})) tokens.fail_expected("'output'", {"output"});
  return 1U << tokens.take_number("an output", 0, hw::kOutputs - 1);
}

void take_remember(Tokens& tokens, const Scope& scope, Actions& actions) {
  const Token& name = tokens.peek();
  Remember remember{take_index(tokens, scope.values, "a name", "nothing is remembered as")};
  if (std::ranges::count(actions.remember, remember.value, &Remember::value) != 0) {
    tokens.fail(name, "this branch remembers it already");
  }
  tokens.expect("=");
  const Test source = parse_rememberable(tokens);
  remember.operand = source.operand;
  remember.mask = source.mask;
  if (tokens.at({"+", "-"})) {
    const bool subtracts = tokens.take().text == "-";
    const auto most = static_cast<std::uint32_t>(protocol::ones(std::min(remember.width(), 32U)));
    const auto amount = static_cast<std::uint32_t>(tokens.take_number("a number", 0, most));
    remember.addend = subtracts ? 0 - amount : amount;
  }
  actions.remember.push_back(remember);
}

// The hardware does all at once, with a fixed precedence. The text must not suggest another.
void add(const Tokens& tokens, const Token& verb, std::uint32_t& set, std::uint32_t bit,
         std::uint32_t acts_later = 0) {
  if ((set & bit) != 0) tokens.fail(verb, "this branch does that already");
  if ((acts_later & bit) != 0)
    tokens.fail(verb, "this acts before count, start and set; write it first, or leave one out");
  set |= bit;
}

void take_action(Tokens& tokens, const Declared& declared, Actions& actions) {
  const auto counter = [&] {
    return 1U << take_index(tokens, declared.scope.counters, "a counter", "nothing counts");
  };
  const auto timer = [&] {
    return 1U << take_index(tokens, declared.timers, "a timer", "nothing starts a timer");
  };
  const Token& verb = tokens.peek();
  if (tokens.accept({"trigger"})) {
    actions.trigger = true;
  } else if (tokens.accept({"goto"})) {
    if (actions.target) tokens.fail(tokens.peek(), "there is a goto already");
    actions.target = take_index(tokens, declared.states, "a state", "there is no state");
  } else if (tokens.accept({"restart"})) {
    actions.restart = true;
  } else if (tokens.accept({"drop"})) {
    actions.drop = true;
  } else if (tokens.accept({"keep"})) {
    actions.keep_bytes = parse_kept_bytes(tokens);
  } else if (tokens.accept({"remember"})) {
    take_remember(tokens, declared.scope, actions);
  } else if (tokens.accept({"count"})) {
    add(tokens, verb, actions.count, counter());
  } else if (tokens.accept({"clear"})) {
    if (tokens.at({"output", "out"})) {
      add(tokens, verb, actions.lower, take_output(tokens), actions.raise);
    } else {
      add(tokens, verb, actions.clear, counter(), actions.count);
    }
  } else if (tokens.accept({"start"})) {
    add(tokens, verb, actions.start, timer());
  } else if (tokens.accept({"stop"})) {
    add(tokens, verb, actions.stop, timer(), actions.start);
  } else if (tokens.accept({"set"})) {
    add(tokens, verb, actions.raise, take_output(tokens));
  } else if (tokens.accept({"pulse"})) {
    add(tokens, verb, actions.pulse, take_output(tokens));
  } else {
    tokens.fail_expected("an action", {"trigger", "goto", "restart", "drop", "keep", "remember",
                                       "count", "clear", "start", "stop", "set", "pulse"});
  }
}

}  // namespace

std::uint32_t parse_kept_bytes(Tokens& tokens) {
  tokens.expect("first");
  const auto bytes =
      static_cast<std::uint32_t>(tokens.take_number("a length", 1, hw::kMaxPacketBytes));
  if (!tokens.accept({"byte"})) tokens.expect("bytes");
  return bytes;
}

Actions parse_actions(Tokens& tokens, const Declared& declared, bool has_event) {
  Actions actions;
  const Token& first = tokens.peek();
  do {
    if (!has_event && tokens.at({"drop", "keep", "remember"})) {
      tokens.fail(tokens.peek(), "a time-out has no packet to do that with");
    }
    take_action(tokens, declared, actions);
  } while (tokens.accept({","}));
  actions.text = tokens.text_since(first);
  return actions;
}

}  // namespace ibscope::trigger
