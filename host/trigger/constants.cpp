#include "constants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "ibscope/text.hpp"
#include "ibscope/trigger/expression.hpp"

namespace ibscope::trigger {
namespace {

// A set may be made of earlier sets, so a short text could otherwise grow without bound.
constexpr std::size_t kMostTokens = 1 << 20;

// A constant of one of these names would replace the word where it has its own meaning.
constexpr auto kLanguageWords = std::to_array<std::string_view>(
    {"before",   "by",      "byte",   "bytes",  "clear", "const",   "contains", "count", "drop",
     "event",    "exists",  "first",  "forget", "goto",  "include", "keep",     "of",    "pulse",
     "remember", "restart", "set",    "since",  "start", "state",   "stop",     "then",  "time",
     "times",    "trigger", "within", "eq",     "ne",    "lt",      "le",       "gt",    "ge",
     "and",      "or",      "not",    "in",     "on",    "after"});
constexpr auto kUnits = std::to_array<std::string_view>({"ns", "us", "ms", "s", "min", "h"});

class Expander {
 public:
  Expander(Tokens& tokens, const protocol::Description* description)
      : tokens_(tokens), description_(description) {}

  std::vector<Token> expand() {
    std::vector<Token> result;
    while (!tokens_.at_end()) {
      if (tokens_.at({"const"}) && tokens_.peek(1).type == Token::Type::kWord &&
          tokens_.at({"="}, 2)) {
        define();
      } else {
        refuse_second_meaning();
        copy_one(result);
      }
    }
    result.push_back(tokens_.peek());
    return result;
  }

 private:
  void refuse_second_meaning() const {
    const Token& name = tokens_.peek(1);
    if (!constants_.empty() && tokens_.at({"state", "event", "count", "start", "remember"}) &&
        constants_.contains(lower_case(name.text)))
      tokens_.fail(name, fmt::format("{} is a constant already", in_quotes(name.text)));
  }

  // A replacement keeps the place of the name, for messages and for texts as the user wrote them.
  void copy_one(std::vector<Token>& to) {
    if (tokens_.at({"in"}) && tokens_.at({"{"}, 1)) is_in_set_ = true;
    if (tokens_.at({"}"})) is_in_set_ = false;
    const Token& token = tokens_.take();
    const auto constant = constants_.find(lower_case(token.text));
    if (constant == constants_.end()) return to.push_back(token);
    copied_ += constant->second.size();
    if (copied_ > kMostTokens)
      tokens_.fail(token, fmt::format("its constants add up to more than {} words", kMostTokens));
    // Inside a set, another set stands for its members.
    std::span<const Token> parts = constant->second;
    if (is_in_set_ && parts.front().text == "{") parts = parts.subspan(1, parts.size() - 2);
    for (const Token& part : parts)
      to.push_back({part.type, part.text, token.offset, token.length, true});
  }

  void define() {
    tokens_.take();
    const Token& token = tokens_.take();
    const std::string name = checked_name(tokens_, token);
    if (constants_.contains(name))
      tokens_.fail(token, fmt::format("there is a constant {} already", in_quotes(name)));
    if (is_reserved_word(name) || std::ranges::count(kUnits, name) != 0 ||
        protocol::find_field(name, description_) != nullptr)
      tokens_.fail(token, fmt::format("{} has a meaning already; choose another", in_quotes(name)));
    tokens_.take();
    if (tokens_.at_end() || tokens_.at_line_start())
      tokens_.fail(token, "this constant has no value on its line");
    constants_[name] = value();
    if (!tokens_.at_end() && !tokens_.at_line_start() && !tokens_.accept({";"}))
      tokens_.fail(tokens_.peek(), "a constant is one number, time, string or {set}");
  }

  std::vector<Token> value() {
    std::vector<Token> result;
    if (tokens_.at({"{"})) {
      is_in_set_ = true;
      while (!tokens_.at({"}"})) {
        if (tokens_.at_end()) tokens_.fail_expected("'}'");
        copy_one(result);
      }
    } else if (tokens_.peek().type == Token::Type::kSymbol) {
      tokens_.fail_expected("a number, a time, a string or a {set}");
    }
    copy_one(result);
    if (!tokens_.at_line_start() && tokens_.at_time_unit()) copy_one(result);
    return result;
  }

  Tokens& tokens_;
  const protocol::Description* description_;
  std::map<std::string, std::vector<Token>> constants_;
  std::size_t copied_ = 0;
  bool is_in_set_ = false;
};

}  // namespace

std::string checked_name(const Tokens& tokens, const Token& token) {
  constexpr std::size_t kLongestName = 64;
  constexpr std::array kKeywords{"and", "or", "not", "in", "on", "after", "output", "out"};
  std::string name = lower_case(token.text.substr(token.text.starts_with('$') ? 1 : 0));
  if (token.type != Token::Type::kWord || name.empty() || name.size() > kLongestName ||
      name.front() <= '9' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    tokens.fail(token, "expected a name of up to 64 letters, digits and _");
  }
  if (std::ranges::find(kKeywords, name) != kKeywords.end()) {
    tokens.fail(token, fmt::format("expected a name, found the keyword {}", in_quotes(name)));
  }
  return name;
}

bool is_reserved_word(std::string_view name) {
  return std::ranges::count(kLanguageWords, name) != 0;
}

void expand_constants(Tokens& tokens, const protocol::Description* description) {
  tokens.replace(Expander(tokens, description).expand());
}

}  // namespace ibscope::trigger
