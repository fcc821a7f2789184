#include "link/lane_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ibscope/protocol/constants.hpp"
#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kLongestLine = 1 << 16;
constexpr int kMostTitleLines = 20;
// The last two bytes are a no-break space.
constexpr std::string_view kColumnSeparators = " \t,;\"\xC2\xA0";

bool is_code(std::string_view text) {
  return text.size() == protocol::kCodeBits &&
         text.find_first_not_of("01") == std::string_view::npos;
}

// A title has words in it, and nothing that could be a code.
bool is_title(std::string_view line) {
  std::size_t run = 0;
  for (const char c : line) {
    run = c == '0' || c == '1' ? run + 1 : 0;
    if (run >= protocol::kCodeBits - 1) return false;
  }
  return line.find_first_not_of("01- \t,;") != std::string_view::npos;
}

}  // namespace

LaneReader::LaneReader(trace::InputFile file) : file_(std::move(file)) {
  if (file_.at_end()) throw InputError(file_.describe("the file is empty"));
  file_.read_as_text();
  first_ = read_row(true);
  if (!first_) {
    throw InputError(
        fmt::format("{}: not pcap, pcapng or ERF, and no line has the eight columns of a lane file",
                    file_.name()));
  }
}

std::optional<LaneRow> LaneReader::next() {
  return first_ ? std::exchange(first_, std::nullopt) : read_row(false);
}

bool LaneReader::read_line() {
  line_.clear();
  ++line_number_;
  while (!file_.at_end()) {
    const auto next = static_cast<char>(file_.peek(1)[0]);
    file_.skip(1);
    const bool ends_crlf = next == '\n' && after_return_;
    after_return_ = next == '\r';
    if (ends_crlf) continue;
    if (next == '\n' || next == '\r') return true;
    if (line_.size() == kLongestLine) fail(kLongestLine, "the line is longer than 64 KiB");
    line_ += next;
  }
  return !line_.empty();
}

std::optional<LaneRow> LaneReader::read_row(bool first) {
  int titles = 0;
  while (read_line()) {
    const std::string_view line = std::string_view(line_).substr(0, line_.find('#'));
    std::size_t at = line.find_first_not_of(kColumnSeparators);
    if (at == std::string_view::npos) continue;
    if (first && is_title(line) && ++titles <= kMostTitleLines) continue;

    LaneRow row;
    std::size_t columns = 0;
    for (; at != std::string_view::npos; ++columns) {
      const std::string_view cell = line.substr(at, line.find_first_of(kColumnSeparators, at) - at);
      if (columns == row.size()) fail(at, "more than eight columns");
      if (is_code(cell)) {
        unsigned code = 0;
        for (std::size_t bit = 0; bit < protocol::kCodeBits; ++bit)
          code |= unsigned{cell[bit] == '1'} << bit;
        row[columns] = static_cast<std::uint16_t>(code);
      } else if (cell != "-" && cell != std::string(protocol::kCodeBits, '-')) {
        fail(at, fmt::format("a column of a lane file is ten binary digits or '-', not {}",
                             in_quotes(cell)));
      }
      at = line.find_first_not_of(kColumnSeparators, at + cell.size());
    }
    if (columns != row.size()) fail(line.size(), fmt::format("{} columns, not eight", columns));
    return row;
  }
  return std::nullopt;
}

void LaneReader::fail(std::size_t column, std::string_view cause) const {
  throw trace::DamagedFile(
      fmt::format("{}:{}:{}: {}", file_.name(), line_number_, column + 1, cause));
}

}  // namespace ibscope::sim
