#include "upli/vcd_words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kLongestVcdWord = 1 << 17;

constexpr bool is_blank(std::uint8_t byte) { return byte <= ' '; }

// Simulators and their scripts put lines of their own above it.
std::size_t first_keyword(Bytes start) {
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  std::size_t first = std::string_view::npos;
  for (const char* const keyword : {"$date", "$version", "$timescale", "$scope", "$comment"}) {
    const std::size_t at = text.find(keyword);
    const std::size_t line = text.find_last_of("\r\n", at) + 1;
    if (at < first && text.substr(line, at - line).find('#') == std::string_view::npos) first = at;
  }
  return first;
}

}  // namespace

bool looks_like_vcd(Bytes start) { return first_keyword(start) != std::string_view::npos; }

VcdWords::VcdWords(trace::InputFile file) : file_(std::move(file)) {
  const Bytes start = file_.peek(kVcdSampleBytes);
  const Bytes above = start.first(std::min(start.size(), first_keyword(start)));
  line_ += std::ranges::count(above, '\n');
  file_.skip(above.size());
}

std::string_view VcdWords::next() {
  for (Bytes byte = file_.peek(1); !byte.empty() && is_blank(byte[0]); byte = file_.peek(1)) {
    line_ += byte[0] == '\n';
    file_.skip(1);
  }
  for (std::size_t wanted = 64;; wanted *= 2) {
    const Bytes bytes = file_.peek(wanted);
    const auto size =
        static_cast<std::size_t>(std::ranges::find_if(bytes, is_blank) - bytes.begin());
    if (size == wanted && size >= kLongestVcdWord)
      fail(fmt::format("a word is longer than the limit of {} characters", kLongestVcdWord));
    if (size == wanted) continue;
    if (size == 0 && file_.at_end()) return {};
    const std::string_view word(reinterpret_cast<const char*>(bytes.data()), size);
    is_at_bare_end_ = size == bytes.size() && word != "$end";
    file_.skip(size);
    return word;
  }
}

std::string_view VcdWords::next_in(std::string_view what) {
  const std::string_view word = next();
  if (word.empty()) fail(fmt::format("the waveform is cut off in {}", what));
  return word;
}

void VcdWords::skip_section(std::string_view keyword) {
  const std::string what = in_quotes(keyword);
  while (next_in(what) != "$end") {
  }
}

void VcdWords::fail(std::string_view cause) const {
  throw trace::DamagedFile(has_lines_ ? fmt::format("{}:{}: {}", file_.name(), line_, cause)
                                      : fmt::format("{}: {}", file_.name(), cause));
}

}  // namespace ibscope::sim
