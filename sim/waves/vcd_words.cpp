#include "waves/vcd_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kLongestVcdWord = 1 << 17;
constexpr std::size_t kShownOfLongWord = 32;

constexpr bool is_blank(std::uint8_t byte) { return byte <= ' '; }
constexpr bool ends_line(std::uint8_t byte) { return byte == '\n' || byte == '\r'; }

// Up to the first byte that `is_end` holds for, or to the limit of a word.
template <typename Predicate>
Bytes peek_until(trace::InputFile& file, Predicate is_end) {
  for (std::size_t wanted = 64;; wanted *= 2) {
    const Bytes bytes = file.peek(wanted);
    const Bytes part(bytes.begin(), std::ranges::find_if(bytes, is_end));
    if (part.size() < wanted || wanted == kLongestVcdWord) return part;
  }
}

template <typename Predicate>
void skip_until(trace::InputFile& file, Predicate is_end) {
  for (Bytes part; !(part = peek_until(file, is_end)).empty();) file.skip(part.size());
}

// Simulators and their scripts put lines of their own above it.
std::size_t first_keyword(std::string_view text) {
  std::size_t first = std::string_view::npos;
  for (const char* const keyword :
       {"$date", "$version", "$timescale", "$scope", "$comment", "$var"}) {
    const std::size_t at = text.find(keyword);
    const std::size_t line = text.find_last_of("\r\n", at) + 1;
    if (at < first && text.substr(line, at - line).find('#') == std::string_view::npos) first = at;
  }
  return first;
}

}  // namespace

bool looks_like_vcd(std::string_view start) {
  return first_keyword(start) != std::string_view::npos;
}

VcdWords::VcdWords(trace::InputFile file) : file_(std::move(file)) {
  file_.read_as_text();
  const std::string_view start = text_of_bytes(file_.peek(kVcdSampleBytes));
  const std::string_view above = start.substr(0, first_keyword(start));
  line_ += std::ranges::count(above, '\n');
  file_.skip(above.size());
}

std::string_view VcdWords::next() {
  if (!held_.empty()) return own_word_ = std::exchange(held_, {});
  began_line_ = false;
  for (Bytes byte = file_.peek(1); !byte.empty() && is_blank(byte[0]); byte = file_.peek(1)) {
    line_ += byte[0] == '\n';
    began_line_ |= ends_line(byte[0]);
    file_.skip(1);
  }
  const std::size_t size = peek_until(file_, is_blank).size();
  if (size == kLongestVcdWord) return shortened_word();
  if (size == 0 && file_.at_end()) return {};
  const Bytes bytes = file_.peek(size + 1);
  const std::string_view word = text_of_bytes(bytes.first(size));
  is_at_bare_end_ = size == bytes.size() && word != "$end";
  file_.skip(size);
  return word;
}

std::string_view VcdWords::shortened_word() {
  own_word_ = std::string(text_of_bytes(file_.peek(kShownOfLongWord))) + "...";
  skip_until(file_, is_blank);
  return own_word_;
}

std::string_view VcdWords::next_in(std::string_view what) {
  const std::string_view word = next();
  if (word.empty()) fail(fmt::format("the waveform is cut off in {}", what));
  return word;
}

void VcdWords::skip_section(std::string_view keyword) {
  const std::string what = in_quotes(keyword);
  while (!next_in(what).ends_with("$end")) {
  }
}

std::string_view VcdWords::rest_of_line() {
  return trim(text_of_bytes(peek_until(file_, ends_line)));
}

void VcdWords::skip_line() { skip_until(file_, ends_line); }

void VcdWords::fail(std::string_view cause) const {
  throw trace::DamagedFile(has_lines_ ? fmt::format("{}:{}: {}", file_.name(), line_, cause)
                                      : fmt::format("{}: {}", file_.name(), cause));
}

}  // namespace ibscope::sim
