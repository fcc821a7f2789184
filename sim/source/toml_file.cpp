#include "source/toml_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::sim {

toml::table read_toml_file(const std::string& path) {
  constexpr std::size_t kLongestFile = 1 << 20;
  constexpr std::ptrdiff_t kMostDotsInALine = 1000;
  const std::string text = read_text_file(path, kLongestFile);
  // toml++ recurses for each part of a dotted key, and sets no limit of its own.
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (std::ranges::count(line, '.') <= kMostDotsInALine) continue;
    throw InputError(fmt::format("{}:{}: a line may have at most {} dots", printable(path), number,
                                 kMostDotsInALine));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const toml::source_position where = error.source().begin;
    throw InputError(fmt::format("{}:{}:{}: {}", printable(path), where.line, where.column,
                                 printable(error.description())));
  }
}

std::string describe_unknown_key(std::string_view key, std::span<const std::string_view> known) {
  const std::string hint = suggestion(key, known);
  return fmt::format(
      "unknown key {}{}", in_quotes(key),
      hint.empty() ? fmt::format("; the keys here are {}", fmt::join(known, ", ")) : hint);
}

}  // namespace ibscope::sim
