#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace ibscope::trigger {

struct Token {
  enum class Type : std::uint8_t { kWord, kString, kSymbol, kEnd };

  Type type = Type::kEnd;
  std::string_view text;  // A string's includes its quotes
  // Where the text has it, or the name of the constant that it replaces.
  std::size_t offset = 0;
  std::size_t length = text.size();
  bool is_constant = false;
};

// From `offset` on, a text comes from this line of this file.
struct TextPart {
  std::size_t offset = 0;
  std::string origin;
  std::size_t line = 1;
};

// The tokens of a text, a cursor over them, and errors that point into the text.
class Tokens {
 public:
  static constexpr std::size_t kMaxTextBytes = 1 << 20;

  Tokens(std::string_view text, std::string_view origin)
      : Tokens(text, {{0, std::string(origin)}}) {}
  Tokens(std::string_view text, std::vector<TextPart> parts);
  Tokens(const Tokens&) = delete;

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_end() const { return peek().type == Token::Type::kEnd; }
  [[nodiscard]] bool at_line_start() const {
    return next_ == 0 || line_of(tokens_[next_ - 1]) != line_of(peek());
  }
  // Words match in any letter case.
  [[nodiscard]] bool at(std::initializer_list<std::string_view> spellings,
                        std::size_t ahead = 0) const;
  [[nodiscard]] bool at_time_unit() const {
    return at({"ns", "us", "\u00b5s", "\u03bcs", "ms", "s", "min", "h"});
  }
  const Token& take();
  bool accept(std::initializer_list<std::string_view> spellings);
  void expect(std::string_view spelling);
  const Token& expect_word(std::string_view what);
  std::uint64_t take_number(std::string_view what, std::uint64_t low, std::uint64_t high);
  // The place of a name in a list of lower-case ones. If it is not there, the message starts
  // with `complaint`.
  [[nodiscard]] std::size_t index_of(const Token& token, std::string_view name,
                                     const std::vector<std::string>& names,
                                     std::string_view complaint) const;
  // From a token to the last one taken.
  [[nodiscard]] std::string_view text_since(const Token& first) const;

  // Starts anew, on these tokens of the same text.
  void replace(std::vector<Token> tokens);

  // "ORIGIN:LINE:COLUMN".
  [[nodiscard]] std::string place(const Token& token) const;
  [[noreturn]] void fail(const Token& token, std::string_view message) const;
  // Suggests one of `words` if the next token is close to it.
  [[noreturn]] void fail_expected(std::string_view what,
                                  std::initializer_list<std::string_view> words = {}) const;

 private:
  [[nodiscard]] std::size_t line_of(const Token& token) const;
  [[nodiscard]] Token scan(std::size_t offset) const;

  std::string decoded_;  // The tokens point into it
  std::string_view text_;
  std::vector<TextPart> parts_;
  std::vector<std::size_t> line_starts_{0};
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace ibscope::trigger
