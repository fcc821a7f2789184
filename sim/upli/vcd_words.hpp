#pragma once

#include <string>
#include <string_view>

#include "ibscope/trace/input_file.hpp"

namespace ibscope::sim {

inline constexpr std::size_t kVcdSampleBytes = 4096;
// Whether a file that starts with these bytes is a value change dump.
bool looks_like_vcd(Bytes start);

// The words of a VCD, in bounded memory.
class VcdWords {
 public:
  explicit VcdWords(trace::InputFile file);

  // Messages name no lines in text that was converted from another format.
  void forget_lines() { has_lines_ = false; }

  // Empty at the end. It lasts until the next call.
  std::string_view next();
  // The same, but the end is an error. `what` is the thing that the word belongs to.
  std::string_view next_in(std::string_view what);
  void skip_section(std::string_view keyword);
  // Whether the file ended right behind the last word, so that it may not be whole.
  [[nodiscard]] bool is_at_bare_end() const { return is_at_bare_end_; }

  [[nodiscard]] const trace::InputFile& file() const { return file_; }
  // Throws DamagedFile.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  trace::InputFile file_;
  bool has_lines_ = true;
  std::uint64_t line_ = 1;
  bool is_at_bare_end_ = false;
};

}  // namespace ibscope::sim
