#include "ibscope/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace ibscope {
namespace {

struct Character {
  char32_t point = 0;
  std::size_t bytes = 0;  // 0 if the text does not start with UTF-8
};

Character first_character(std::string_view text) {
  if (text.empty()) return {};
  const auto byte = [text](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const char32_t lead = byte(0);
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return {};
  char32_t point = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return {};
    point = point << 6 | (byte(i) & 0x3FU);
  }
  const bool is_overlong = point < (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
  const bool is_surrogate = point >= 0xD800 && point <= 0xDFFF;
  return is_overlong || is_surrogate || point > 0x10FFFF ? Character() : Character{point, length};
}

// From first to last: Unicode's controls (Cc), format characters (Cf), line and paragraph
// separators, and the rest of what it says to draw as nothing, but for the variation selectors.
constexpr std::array<std::pair<char32_t, char32_t>, 26> kUnprintable{
    {{0x0000, 0x001F},   {0x007F, 0x009F},   {0x00AD, 0x00AD},   {0x034F, 0x034F},
     {0x0600, 0x0605},   {0x061C, 0x061C},   {0x06DD, 0x06DD},   {0x070F, 0x070F},
     {0x0890, 0x0891},   {0x08E2, 0x08E2},   {0x115F, 0x1160},   {0x17B4, 0x17B5},
     {0x180E, 0x180E},   {0x200B, 0x200F},   {0x2028, 0x202E},   {0x2060, 0x206F},
     {0x3164, 0x3164},   {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0},   {0xFFF0, 0xFFFB},
     {0x110BD, 0x110BD}, {0x110CD, 0x110CD}, {0x13430, 0x1343F}, {0x1BCA0, 0x1BCA3},
     {0x1D173, 0x1D17A}, {0xE0000, 0xE00FF}}};

bool is_printable(char32_t point) {
  if (point >= ' ' && point <= '~') return true;
  const bool is_noncharacter = (point & 0xFFFE) == 0xFFFE || (point >= 0xFDD0 && point <= 0xFDEF);
  return !is_noncharacter && std::ranges::none_of(kUnprintable, [point](const auto& range) {
    return point >= range.first && point <= range.second;
  });
}

// Persian, the scripts of India and emoji are spelt with a zero-width joiner or non-joiner between
// two of their characters. Anywhere else it would only make different names look the same.
bool is_joiner_in_word(char32_t before, char32_t point, std::string_view after) {
  const auto can_join = [](char32_t one) { return one >= 0x0600 && is_printable(one); };
  return (point == 0x200C || point == 0x200D) && can_join(before) &&
         can_join(first_character(after).point);
}

// Swapping two neighbours counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

constexpr std::size_t kLongestQuote = 60;

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (char32_t before = 0; !text.empty();) {
    const auto [point, bytes] = first_character(text);
    const std::string_view spelt = text.substr(0, std::max<std::size_t>(bytes, 1));
    text.remove_prefix(spelt.size());
    if (is_printable(point) || is_joiner_in_word(before, point, text)) {
      result += spelt;
    } else {
      for (const char c : spelt) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
    before = point;
  }
  return result;
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : trim(text)) {
    const bool space = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    if (!space || line.back() != ' ') line += space ? ' ' : c;
  }
  return printable(line);
}

std::string in_quotes(std::string_view text) {
  return fmt::format("'{}{}'", printable(text.substr(0, kLongestQuote)),
                     text.size() > kLongestQuote ? "..." : "");
}

std::string suggestion(std::string_view name, std::span<const std::string_view> known) {
  if (name.size() > kLongestQuote) return {};
  std::string_view best;
  std::size_t best_distance = std::min<std::size_t>((name.size() + 1) / 3 + 1, 4);
  for (const std::string_view candidate : known) {
    // A field without its header, such as `psn`, is as good as one edit away.
    const bool is_tail = candidate.substr(candidate.rfind('.') + 1) == name;
    const std::size_t distance = is_tail ? 1 : edit_distance(name, candidate);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

void append_hex(std::string& text, std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const std::uint8_t byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 15];
  }
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string text;
  append_hex(text, bytes);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
  }
  return pieces;
}

}  // namespace ibscope
