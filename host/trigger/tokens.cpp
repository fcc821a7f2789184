#include "tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
#include "ibscope/units.hpp"

namespace ibscope::trigger {
namespace {

// Longer ones first.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"==", "!=", "<=", ">=", "&&", "||", "..", "->", "<", ">", "!", "&",
     "(",  ")",  "{",  "}",  "[",  "]",  ",",  "-",  "=", ";", "+"});

bool is_word_byte(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         c == '.' || c == ':' || c == '$' || c == '/';
}

std::size_t word_length(std::string_view rest) {
  std::size_t length = 0;
  while (length < rest.size() && !rest.substr(length).starts_with("..")) {
    const std::string_view here = rest.substr(length);
    if (here.starts_with("\u00b5") || here.starts_with("\u03bc")) {
      length += 2;
    } else if (is_word_byte(here.front())) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

std::string shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

}  // namespace

Tokens::Tokens(std::string_view text, std::vector<TextPart> parts)
    : decoded_(to_utf8(text)), text_(decoded_), parts_(std::move(parts)) {
  if (text_.size() > kMaxTextBytes) {
    throw InputError(
        fmt::format("{}: longer than the limit of 1 MiB", printable(parts_.front().origin)));
  }
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n' || (text_[i] == '\r' && !text_.substr(i).starts_with("\r\n"))) {
      line_starts_.push_back(i + 1);
    }
  }
  std::size_t offset = 0;
  while ((offset = text_.find_first_not_of(" \t\r\n", offset)) != std::string_view::npos) {
    if (text_[offset] == '#') {
      offset = text_.find_first_of("\r\n", offset);
    } else if (text_.substr(offset).starts_with("\u00a0")) {
      offset += 2;
    } else {
      tokens_.push_back(scan(offset));
      offset += tokens_.back().text.size();
    }
  }
  const std::size_t end = tokens_.empty() ? 0 : tokens_.back().offset + tokens_.back().text.size();
  tokens_.push_back({Token::Type::kEnd, {}, end});
}

Token Tokens::scan(std::size_t offset) const {
  const std::string_view rest = text_.substr(offset);
  if (const std::size_t length = word_length(rest); length != 0) {
    return {Token::Type::kWord, rest.substr(0, length), offset};
  }
  for (const std::string_view symbol : kSymbols) {
    if (rest.starts_with(symbol)) return {Token::Type::kSymbol, symbol, offset};
  }
  if (rest.front() == '"') {
    const std::size_t close = rest.find_first_of("\"\r\n", 1);
    if (close == std::string_view::npos || rest[close] != '"') {
      fail({Token::Type::kSymbol, "\"", offset}, "this string has no closing quote");
    }
    return {Token::Type::kString, rest.substr(0, close + 1), offset};
  }
  std::size_t length = 1;
  while (length < rest.size() && length < 4 && (rest[length] & 0xC0) == 0x80) ++length;
  const Token stray{Token::Type::kSymbol, rest.substr(0, length), offset};
  fail(stray, fmt::format("unexpected character {}", in_quotes(stray.text)));
}

const Token& Tokens::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool Tokens::at(std::initializer_list<std::string_view> spellings, std::size_t ahead) const {
  return std::ranges::find(spellings, lower_case(peek(ahead).text)) != spellings.end();
}

const Token& Tokens::take() {
  const Token& token = peek();
  if (!at_end()) ++next_;
  return token;
}

bool Tokens::accept(std::initializer_list<std::string_view> spellings) {
  if (!at(spellings)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view spelling) {
  if (!accept({spelling})) fail_expected(in_quotes(spelling), {spelling});
}

const Token& Tokens::expect_word(std::string_view what) {
  if (peek().type != Token::Type::kWord) fail_expected(what);
  return take();
}

std::string_view Tokens::text_since(const Token& first) const {
  const Token& last = tokens_[next_ - 1];
  return text_.substr(first.offset, last.offset + last.length - first.offset);
}

std::uint64_t Tokens::take_number(std::string_view what, std::uint64_t low, std::uint64_t high) {
  const Token& token = expect_word(what);
  std::uint64_t value = 0;
  try {
    value = parse_number(token.text);
  } catch (const InputError& error) {
    fail(token, error.what());
  }
  if (value < low || value > high)
    fail(token, fmt::format("expected {} from {} to {}", what, low, high));
  return value;
}

std::size_t Tokens::index_of(const Token& token, std::string_view name,
                             const std::vector<std::string>& names,
                             std::string_view complaint) const {
  const std::string lower = lower_case(name);
  const auto found = std::ranges::find(names, lower);
  if (found != names.end()) return found - names.begin();
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail(token, fmt::format("{} {}{}", complaint, in_quotes(name), suggestion(lower, known)));
}

void Tokens::replace(std::vector<Token> tokens) {
  tokens_ = std::move(tokens);
  next_ = 0;
}

std::size_t Tokens::line_of(const Token& token) const {
  return std::ranges::upper_bound(line_starts_, token.offset) - line_starts_.begin();
}

std::string Tokens::place(const Token& token) const {
  const std::size_t start = line_starts_[line_of(token) - 1];
  const TextPart& part =
      *std::prev(std::ranges::upper_bound(parts_, token.offset, {}, &TextPart::offset));
  return fmt::format("{}:{}:{}", printable(part.origin),
                     part.line + line_of(token) - line_of({.offset = part.offset}),
                     characters(text_.substr(start, token.offset - start)) + 1);
}

void Tokens::fail(const Token& token, std::string_view message) const {
  constexpr std::size_t kContext = 70;
  const std::size_t shown_before =
      std::min(token.offset - line_starts_[line_of(token) - 1], kContext);
  const std::string lead = shown(text_.substr(token.offset - shown_before, shown_before));
  std::string_view after = text_.substr(token.offset, kContext);
  after = after.substr(0, after.find_first_of("\r\n"));
  throw InputError(fmt::format("{}: {}\n  {}{}\n  {}^", place(token), message, lead, shown(after),
                               std::string(characters(lead), ' ')));
}

void Tokens::fail_expected(std::string_view what,
                           std::initializer_list<std::string_view> words) const {
  const Token& token = peek();
  std::string found = at_end() ? "the end" : in_quotes(token.text);
  if (token.is_constant)
    found += " from the constant " + in_quotes(text_.substr(token.offset, token.length));
  fail(token, fmt::format("expected {}, found {}{}", what, found,
                          suggestion(lower_case(token.text), words)));
}

}  // namespace ibscope::trigger
