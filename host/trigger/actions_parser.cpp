#include "actions_parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "operand_parser.hpp"

namespace ibscope::trigger {
namespace {

// The hardware does all at once, with a fixed precedence. The text must not suggest another.
constexpr const char* kDoneAlready = "this branch does that already";
constexpr const char* kActsEarlier =
    "this acts before count, start, remember and set; write it first, or leave one out";

class ActionsParser {
 public:
  ActionsParser(Tokens& tokens, Scope& scope, bool has_event)
      : tokens_(tokens), scope_(scope), has_event_(has_event) {}

  Actions parse() {
    const Token& first = tokens_.peek();
    do {
      if (tokens_.at({"drop", "keep", "remember"})) require_packet(tokens_.peek());
      action();
    } while (tokens_.accept({","}));
    actions_.text = tokens_.text_since(first);
    actions_.place = tokens_.place(first);
    return std::move(actions_);
  }

 private:
  using Type = Variable::Type;

  void require_packet(const Token& token) const {
    if (!has_event_) tokens_.fail(token, "a time-out has no packet to do that with");
  }

  void action() {
    const Token& verb = tokens_.peek();
    if (tokens_.accept({"trigger"})) {
      actions_.trigger = true;
    } else if (tokens_.accept({"goto"})) {
      if (actions_.target) tokens_.fail(tokens_.peek(), "there is a goto already");
      const Token& name = tokens_.expect_word("a state");
      actions_.target = tokens_.index_of(name, name.text.substr(name.text.starts_with('$') ? 1 : 0),
                                         scope_.states, "there is no state");
    } else if (tokens_.accept({"restart"})) {
      actions_.restart = true;
    } else if (tokens_.accept({"drop"})) {
      actions_.drop = true;
    } else if (tokens_.accept({"keep"})) {
      actions_.keep_bytes = parse_kept_bytes(tokens_);
    } else if (tokens_.accept({"remember"})) {
      remember(verb);
    } else if (tokens_.accept({"count"})) {
      count(verb);
    } else if (tokens_.accept({"clear"})) {
      if (tokens_.at({"output", "out"})) return output(verb, actions_.lower, actions_.raise);
      reset(verb, entry(Type::kCounter)).from_zero = true;
    } else if (tokens_.accept({"start"})) {
      store(verb, entry(Type::kTimer));
    } else if (tokens_.accept({"stop"})) {
      reset(verb, entry(Type::kTimer)).forgets = true;
    } else if (tokens_.accept({"forget"})) {
      forget(verb);
    } else if (tokens_.accept({"set"})) {
      output(verb, actions_.raise);
    } else if (tokens_.accept({"pulse"})) {
      output(verb, actions_.pulse);
    } else {
      tokens_.fail_expected(
          "an action", {"trigger", "goto", "restart", "drop", "keep", "remember", "forget", "count",
                        "clear", "start", "stop", "set", "pulse"});
    }
  }

  void output(const Token& verb, std::uint32_t& set, std::uint32_t acts_later = 0) {
    if (!tokens_.accept({"output", "out"})) tokens_.fail_expected("'output'", {"output"});
    const std::uint32_t bit = 1U << tokens_.take_number("an output", 0, hw::kOutputs - 1);
    if ((set & bit) != 0) tokens_.fail(verb, kDoneAlready);
    if ((acts_later & bit) != 0) tokens_.fail(verb, kActsEarlier);
    set |= bit;
  }

  EntryPointer key_of(std::size_t variable, const Token& name) {
    if (tokens_.at({"["}) && !has_event_) {
      tokens_.fail(tokens_.peek(),
                   "a time-out has no packet to take a key from; 'forget NAME' forgets every key");
    }
    return parse_key(tokens_, scope_, variable, name);
  }

  EntryPointer entry(Type type) {
    const Token& name = tokens_.peek();
    return key_of(parse_variable(tokens_, scope_, type), name);
  }

  // All that a list does to one variable is one Change.
  Change& change_of(std::size_t variable) {
    const auto found = std::ranges::find(actions_.changes, variable, &Change::variable);
    return found != actions_.changes.end() ? *found
                                           : actions_.changes.emplace_back(Change{variable});
  }

  Change& change_of(const Token& verb, const EntryPointer& entry) {
    Change& change = change_of(entry->variable);
    if (change.entry && change.entry != entry) {
      tokens_.fail(verb,
                   fmt::format("a branch can change only one entry of {}, and this is a second",
                               in_quotes(entry->name)));
    }
    return change;
  }

  [[nodiscard]] bool has_stored(std::size_t variable) const {
    return std::ranges::count(stored_, variable) != 0;
  }

  // For clear, stop and forget.
  Change& reset(const Token& verb, const EntryPointer& entry) {
    Change& change = change_of(verb, entry);
    if (change.entry) tokens_.fail(verb, has_stored(change.variable) ? kActsEarlier : kDoneAlready);
    change.entry = entry;
    return change;
  }

  // For count, start and remember.
  Change& store(const Token& verb, const EntryPointer& entry) {
    Change& change = change_of(verb, entry);
    if (has_stored(change.variable)) tokens_.fail(verb, kDoneAlready);
    stored_.push_back(change.variable);
    change.entry = entry;
    change.from_zero |= std::exchange(change.forgets, false);
    return change;
  }

  void forget(const Token& verb) {
    const Token& name = tokens_.peek();
    const std::size_t variable = parse_variable(tokens_, scope_, std::nullopt);
    if (tokens_.at({"["})) {
      reset(verb, key_of(variable, name)).forgets = true;
      return;
    }
    Change& change = change_of(variable);
    if (has_stored(variable)) tokens_.fail(verb, kActsEarlier);
    if (change.entry || change.forgets_all) tokens_.fail(verb, kDoneAlready);
    change.forgets_all = true;
  }

  void count(const Token& verb) {
    Change& change = store(verb, entry(Type::kCounter));
    change.amount = 1;
    if (!tokens_.accept({"by"})) return;
    if (tokens_.at({"+", "-"}) && tokens_.take().text == "-") change.amount = -1;
    const Token& first = tokens_.peek();
    if (first.text.find_first_of("0123456789") == 0) {
      change.amount *= static_cast<std::int64_t>(tokens_.take_number("an amount", 1, UINT32_MAX));
      return;
    }
    require_packet(first);
    change.number = parse_field_number(tokens_, scope_);
    if (change.number->width() > 32) {
      tokens_.fail(first, fmt::format("this field has {} bits, and a counter has 32",
                                      change.number->width()));
    }
  }

  void remember(const Token& verb) {
    Change& change = store(verb, entry(Type::kValue));
    tokens_.expect("=");
    change.number = parse_field_number(tokens_, scope_);
    if (!tokens_.at({"+", "-"})) return;
    change.amount = tokens_.take().text == "-" ? -1 : 1;
    const auto most = static_cast<std::uint32_t>(protocol::ones(change.number->width()));
    change.amount *= static_cast<std::int64_t>(tokens_.take_number("a number", 0, most));
  }

  Tokens& tokens_;
  Scope& scope_;
  bool has_event_;
  Actions actions_;
  std::vector<std::size_t> stored_;  // The variables that are counted, started or remembered
};

}  // namespace

std::uint32_t parse_kept_bytes(Tokens& tokens) {
  tokens.expect("first");
  const auto bytes =
      static_cast<std::uint32_t>(tokens.take_number("a length", 1, hw::kMaxPacketBytes));
  if (!tokens.accept({"byte"})) tokens.expect("bytes");
  return bytes;
}

Actions parse_actions(Tokens& tokens, Scope& scope, bool has_event) {
  return ActionsParser(tokens, scope, has_event).parse();
}

}  // namespace ibscope::trigger
