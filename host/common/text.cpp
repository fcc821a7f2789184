#include "ibscope/text.hpp"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <numeric>

#include "ibscope/bytes.hpp"
#include "ibscope/text_buffer.hpp"

namespace ibscope {
namespace {

struct Character {
  UChar32 point = U_SENTINEL;  // Negative if the bytes are not UTF-8
  std::size_t bytes = 0;
};

Character first_character(std::string_view text) {
  const Bytes start = bytes_of_text(text.substr(0, U8_MAX_LENGTH));
  Character first;
  if (!start.empty()) U8_NEXT(start, first.bytes, start.size(), first.point);
  return first;
}

// Controls, format characters, line and paragraph separators and whatever else Unicode draws as
// nothing are not printable. Variation selectors are, since they choose the form of an emoji.
bool is_printable(UChar32 point) {
  if (point >= ' ' && point <= '~') return true;
  if (point < 0 || U_IS_UNICODE_NONCHAR(point)) return false;
  if (u_hasBinaryProperty(point, UCHAR_VARIATION_SELECTOR)) return true;
  return !u_iscntrl(point) && !u_hasBinaryProperty(point, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

// Persian, the scripts of India and emoji are spelt with a zero-width joiner or non-joiner between
// two of their characters. Anywhere else it would only make different names look the same.
bool is_joiner_in_word(UChar32 before, UChar32 point, std::string_view after) {
  const auto can_join = [](UChar32 one) { return one >= 0x0600 && is_printable(one); };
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

bool is_printable_ascii(std::string_view text) {
  if (text.size() < sizeof(std::uint64_t))
    return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  // Eight at a time. A byte below ' ' borrows its top bit, and one above '~' has it or gets it.
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  const std::size_t last = text.size() - sizeof(std::uint64_t);
  std::uint64_t tops = 0;
  for (std::size_t at = 0; at < text.size(); at += sizeof(std::uint64_t)) {
    const auto word = load_little<std::uint64_t>(&bytes_of_text(text)[std::min(at, last)]);
    tops |= word | (word - ' ' * kOnes) | (word + kOnes);
  }
  return (tops & 0x80 * kOnes) == 0;
}

std::string printable(std::string_view text) {
  if (is_printable_ascii(text)) return std::string(text);
  std::string result;
  for (UChar32 before = 0; !text.empty();) {
    const auto [point, bytes] = first_character(text);
    const std::string_view spelt = text.substr(0, bytes);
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

std::string_view closest(std::string_view name, std::span<const std::string_view> known) {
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
  return best;
}

std::string suggestion(std::string_view name, std::span<const std::string_view> known) {
  const std::string_view best = closest(name, known);
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

void append_hex(std::string& text, std::span<const std::uint8_t> bytes) {
  TextBuffer digits;
  digits.add_hex(bytes);
  text += digits.view();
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
