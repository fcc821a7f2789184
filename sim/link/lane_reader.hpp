#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ibscope/trace/input_file.hpp"

namespace ibscope::sim {

// One symbol time: lanes 0 to 3 of direction 0, then of direction 1. The first bit on the wire is
// bit 0, and a lane without a signal has no value.
using LaneRow = std::array<std::optional<std::uint16_t>, 8>;

// Reads a .lanes file, as docs/reference/trace-format.md describes it.
class LaneReader {
 public:
  // Throws InputError if there is not even one row.
  explicit LaneReader(trace::InputFile file);

  // Nothing at the end. Throws trace::DamagedFile, with line and column, at a line that is no row.
  std::optional<LaneRow> next();

  [[nodiscard]] const trace::InputFile& file() const { return file_; }

 private:
  bool read_line();
  std::optional<LaneRow> read_row(bool first);
  [[noreturn]] void fail(std::size_t column, std::string_view cause) const;

  trace::InputFile file_;
  bool after_return_ = false;
  std::string line_;
  std::uint64_t line_number_ = 0;
  std::optional<LaneRow> first_;
};

}  // namespace ibscope::sim
