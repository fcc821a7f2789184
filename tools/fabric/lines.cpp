#include "fabric/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ibscope/text.hpp"

namespace ibscope::fabric {

PlacedError::PlacedError(const std::string& file, std::size_t line, std::string_view cause)
    : InputError(fmt::format("{}:{}: {}", printable(file), line, cause)) {}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; }));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view more) {
  const std::string separators = " \t" + std::string(more);
  std::vector<std::string_view> words;
  for (std::size_t start = 0;
       (start = text.find_first_not_of(separators)) != std::string_view::npos;) {
    text.remove_prefix(start);
    words.push_back(text.substr(0, text.find_first_of(separators)));
    text.remove_prefix(words.back().size());
  }
  return words;
}

void Cursor::skip_spaces() {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t")));
}

bool Cursor::accept(std::string_view wanted) {
  skip_spaces();
  if (lower_case(rest.substr(0, wanted.size())) != lower_case(wanted)) return false;
  rest.remove_prefix(wanted.size());
  return true;
}

void Cursor::expect(std::string_view wanted) {
  if (!accept(wanted)) lacks(in_quotes(wanted));
}

std::uint64_t Cursor::number(int base, std::string_view what, std::uint64_t most) {
  skip_spaces();
  if (base == 16) accept("0x");
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value, base);
  if (error != std::errc()) lacks(what);
  if (value > most) throw InputError(fmt::format("{} is at most {}, not {}", what, most, value));
  rest.remove_prefix(end - rest.data());
  return value;
}

std::string_view Cursor::until(std::string_view mark) {
  const std::size_t at = rest.find(mark);
  if (at == std::string_view::npos)
    throw InputError(fmt::format("{} is missing after {}", in_quotes(mark), in_quotes(rest)));
  const std::string_view before = rest.substr(0, at);
  rest.remove_prefix(at + mark.size());
  return before;
}

void Cursor::lacks(std::string_view what) const {
  throw InputError(fmt::format("expected {}, not {}", what,
                               rest.empty() ? "the end of the line" : in_quotes(rest)));
}

}  // namespace ibscope::fabric
