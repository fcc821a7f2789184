#include <fmt/core.h>

#include <algorithm>

#include "actions_parser.hpp"
#include "constants.hpp"
#include "expression_parser.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "includes.hpp"
#include "operand_parser.hpp"

namespace ibscope::trigger {
namespace {

// Far beyond any device, which refuses with its own numbers. These bound the parser's work.
constexpr std::size_t kMostNames = 32;
constexpr std::size_t kMostStatements = 256;
constexpr std::uint64_t kLongestTimeNs = (std::uint64_t{1} << 48) - 1;

class ProgramParser {
 public:
  ProgramParser(std::string_view text, const std::vector<TextPart>& parts,
                const protocol::Description* description)
      : tokens_(text, parts), scope_{description} {
    program_.description = description;
    program_.text = text;
    program_.origin = parts.front().origin;
  }

  Program parse() {
    expand_constants(tokens_, scope_.description);
    declare_names();
    if (!scope_.states.empty()) program_.states.clear();
    // A misspelt keyword should be reported as that, and not as an unknown field.
    bool may_be_sequence = scope_.states.empty() && !has_arrow();
    do {
      count_statement();
      if (may_be_sequence && !at_statement() && tokens_.at_line_start()) {
        may_be_sequence = false;
        sequence();
      } else {
        statement();
      }
    } while (!tokens_.at_end());
    program_.variables = std::move(scope_.variables);
    return std::move(program_);
  }

 private:
  [[nodiscard]] bool has_arrow() const {
    for (std::size_t ahead = 0; tokens_.peek(ahead).type != Token::Type::kEnd; ++ahead) {
      if (tokens_.peek(ahead).text == "->") return true;
    }
    return false;
  }

  [[nodiscard]] bool at_include() const {
    return tokens_.at({"include"}) && !scope_.events.contains("include");
  }

  [[nodiscard]] bool at_statement() const {
    return tokens_.at({"event", "state", "drop", "keep", "restart", ";"}) || at_include() ||
           (tokens_.at({"const"}) && !scope_.events.contains("const"));
  }

  void count_statement() {
    if (++statements_ > kMostStatements) {
      tokens_.fail(tokens_.peek(),
                   fmt::format("more than {} steps, rules and branches", kMostStatements));
    }
  }

  Expression expression() { return parse_expression(tokens_, scope_); }

  Expression rule() {
    const Token& first = tokens_.peek();
    Expression result = expression();
    if (result.root.recalls()) {
      tokens_.fail(first, "only a state's branch can use a counter, a timer or a remembered value");
    }
    return result;
  }

  std::uint32_t times() {
    const std::string_view text = tokens_.peek().text;
    const bool is_count =
        text.find_first_of("0123456789") == 0 && tokens_.peek(1).type == Token::Type::kWord;
    if (!is_count) return 1;
    const auto count = static_cast<std::uint32_t>(tokens_.take_number("a count", 1, UINT32_MAX));
    if (!tokens_.accept({"time"})) tokens_.expect("times");
    return count;
  }

  std::uint64_t time() {
    const Token& first = tokens_.expect_word("a time such as 10us");
    std::string text(first.text);
    if (tokens_.at_time_unit()) text += tokens_.take().text;
    std::uint64_t time_ns = 0;
    try {
      time_ns = parse_time_ns(text);
    } catch (const InputError& error) {
      tokens_.fail(first, error.what());
    }
    if (time_ns == 0 || time_ns > kLongestTimeNs)
      tokens_.fail(first, "a timer runs from 1 ns to 78 h");
    return time_ns;
  }

  void sequence() {
    program_.states.clear();
    do {
      count_statement();
      step();
      restart_rules();
    } while (tokens_.accept({"then"}));
    if (!tokens_.at_end() && !at_statement()) {
      tokens_.fail_expected("'and', 'or', 'then', 'within', 'restart on' or the end",
                            {"and", "then", "within", "restart"});
    }
    program_.states.back().branches.front().actions = {
        .trigger = true, .restart = true, .text = "trigger"};
  }

  void restart_rules() {
    while (tokens_.accept({"restart"})) {
      count_statement();
      tokens_.expect("on");
      program_.restarts.push_back(rule());
    }
  }

  void add_step(const Token& first, Branch branch) {
    const auto next = static_cast<std::uint32_t>(program_.states.size() + 1);
    branch.actions = {.target = next, .text = fmt::format("goto step{}", next + 1)};
    program_.states.push_back(
        {fmt::format("step{}", next), {std::move(branch)}, {}, tokens_.place(first)});
  }

  void step() {
    const Token& first = tokens_.peek();
    Branch branch;
    branch.times = times();
    branch.when = rule();
    // With no step before it, the time slides along its own events.
    if (program_.states.empty()) window(branch, "'within' needs a step before it, or 'N times'");
    add_step(first, std::move(branch));
    if (!tokens_.accept({"within"})) return;
    const std::uint64_t time_ns = time();
    program_.states.back().timeouts.push_back({std::nullopt,
                                               time_ns,
                                               {.restart = true, .text = "restart"},
                                               "after " + format_time(time_ns)});
  }

  void window(Branch& branch, std::string_view needs_times) {
    const Token& within = tokens_.peek();
    if (!tokens_.accept({"within"})) return;
    if (branch.times == 1) tokens_.fail(within, needs_times);
    if (branch.times > hw::kWindowEvents) {
      tokens_.fail(within, fmt::format("this window needs {} events, and a window holds {}",
                                       branch.times, hw::kWindowEvents));
    }
    branch.within_ns = time();
    if (tokens_.at({"within"})) tokens_.fail(tokens_.peek(), "there is a 'within' already");
  }

  // States, counters, timers and values may be used before the line that brings them in.
  void declare_names() {
    for (std::size_t ahead = 0; tokens_.peek(ahead).type != Token::Type::kEnd; ++ahead) {
      if (tokens_.at({"state"}, ahead) && tokens_.at({"{"}, ahead + 2)) {
        declare_state(tokens_.peek(ahead + 1));
      } else if (tokens_.at({"->", ","}, ahead) &&
                 tokens_.at({"count", "start", "remember"}, ahead + 1)) {
        declare(tokens_.at({"count"}, ahead + 1)   ? Variable::Type::kCounter
                : tokens_.at({"start"}, ahead + 1) ? Variable::Type::kTimer
                                                   : Variable::Type::kValue,
                tokens_.peek(ahead + 2));
      }
    }
  }

  void declare_state(const Token& token) {
    std::string name = checked_name(tokens_, token);
    if (std::ranges::count(scope_.states, name) != 0)
      tokens_.fail(token, fmt::format("there is a state {} already", in_quotes(name)));
    if (scope_.states.size() == kMostStatements)
      tokens_.fail(token, fmt::format("more than {} states", kMostStatements));
    scope_.states.push_back(std::move(name));
  }

  void declare(Variable::Type type, const Token& token) {
    std::string name = checked_name(tokens_, token);
    if (scope_.find(type, name)) return;
    if (std::ranges::count(scope_.variables, type, &Variable::type) == kMostNames)
      tokens_.fail(token, fmt::format("more than {} names of this kind", kMostNames));
    scope_.variables.push_back({type, std::move(name), tokens_.place(token)});
  }

  void statement() {
    if (tokens_.accept({"event"})) {
      event();
    } else if (tokens_.accept({"state"})) {
      state();
    } else if (tokens_.accept({"drop"})) {
      program_.drops.push_back(rule());
    } else if (tokens_.at({"keep"})) {
      keep();
    } else if (tokens_.at({"restart"})) {
      restart_rules();
    } else if (at_include()) {
      tokens_.fail(tokens_.peek(),
                   "write include \"FILE\" on a line of its own, in a trigger file");
    } else if (tokens_.at({"const"})) {
      tokens_.fail(tokens_.peek(), "write const NAME = VALUE");
    } else if (!tokens_.accept({";"})) {
      tokens_.fail_expected("'event', 'state', 'const', 'include', 'drop', 'keep' or 'restart on'",
                            {"event", "state", "const", "include", "drop", "keep", "restart"});
    }
  }

  void event() {
    const Token& token = tokens_.take();
    const std::string name = checked_name(tokens_, token);
    if (scope_.events.contains(name) || scope_.find(Variable::Type::kCounter, name)) {
      tokens_.fail(token,
                   fmt::format("there is an event or a counter {} already", in_quotes(name)));
    }
    tokens_.expect("=");
    scope_.events.emplace(name, expression());
  }

  void keep() {
    if (program_.keep)
      tokens_.fail(tokens_.peek(), "there is a 'keep' already; a branch can have its own");
    tokens_.take();
    const std::uint32_t bytes = parse_kept_bytes(tokens_);
    const Expression every_packet{.root = {Node::Type::kAnd}, .text = "every packet"};
    program_.keep = Keep{bytes, tokens_.accept({"of"}) ? rule() : every_packet};
  }

  void state() {
    const Token& name = tokens_.take();
    State state{checked_name(tokens_, name), {}, {}, tokens_.place(name)};
    tokens_.expect("{");
    while (!tokens_.accept({"}"})) {
      count_statement();
      if (tokens_.accept({"on"})) {
        Branch& branch = state.branches.emplace_back();
        branch.times = times();
        branch.when = expression();
        window(branch, "'within' needs 'N times'; for a time-out, write 'after'");
        if (!tokens_.accept({"->"})) tokens_.fail_expected("'and', 'or' or '->'", {"and"});
        branch.actions = parse_actions(tokens_, scope_, true);
      } else if (tokens_.at({"after"})) {
        timeout(state);
      } else if (!tokens_.accept({";"})) {
        tokens_.fail_expected("'on', 'after' or '}'", {"on", "after"});
      }
    }
    program_.states.push_back(std::move(state));
  }

  void timeout(State& state) {
    const Token& first = tokens_.take();
    Timeout timeout{.time_ns = time()};
    if (tokens_.accept({"since"})) {
      timeout.timer = parse_variable(tokens_, scope_, Variable::Type::kTimer);
      if (tokens_.at({"["})) tokens_.fail(tokens_.peek(), "leave out the key: this acts for each");
    }
    if (std::ranges::count(state.timeouts, timeout.timer, &Timeout::timer) != 0) {
      tokens_.fail(first, "this state has an 'after' on that timer already");
    }
    timeout.text = tokens_.text_since(first);
    tokens_.expect("->");
    timeout.actions = parse_actions(tokens_, scope_, false);
    state.timeouts.push_back(std::move(timeout));
  }

  Tokens tokens_;
  Scope scope_;
  Program program_;
  std::size_t statements_ = 0;
};

}  // namespace

Program Program::parse(std::string_view text, std::string_view origin,
                       const protocol::Description* description) {
  return ProgramParser(text, {{0, std::string(origin)}}, description).parse();
}

Program Program::load(const std::string& path, const protocol::Description* description) {
  const JoinedText joined = read_with_includes(path);
  return ProgramParser(joined.text, joined.parts, description).parse();
}

}  // namespace ibscope::trigger
