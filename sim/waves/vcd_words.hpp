#pragma once

#include <string>
#include <string_view>

#include "ibscope/trace/input_file.hpp"

namespace ibscope::sim {

inline constexpr std::size_t kVcdSampleBytes = 4096;
// Whether a file that starts with this text is a value change dump.
bool looks_like_vcd(std::string_view start);

// The words of a VCD, in bounded memory.
class VcdWords {
 public:
  explicit VcdWords(trace::InputFile file);

  // Messages name no lines in text that was converted from another format.
  void forget_lines() { has_lines_ = false; }

  // Empty at the end. It lasts until the next call. One that is too long for any signal of ours
  // comes shortened, and ends in "...".
  std::string_view next();
  // The same, but the end is an error. `what` is the thing that the word belongs to.
  std::string_view next_in(std::string_view what);
  // Makes next() give the last word again.
  void put_back(std::string_view word) { held_ = word; }
  void skip_section(std::string_view keyword);
  // Whether the last word was the first of its line.
  [[nodiscard]] bool began_line() const { return began_line_; }
  // What follows the last word in its line, trimmed. It ends the life of that word.
  std::string_view rest_of_line();
  void skip_line();
  // Whether the file ended right behind the last word, so that it may not be whole.
  [[nodiscard]] bool is_at_bare_end() const { return is_at_bare_end_; }

  [[nodiscard]] const trace::InputFile& file() const { return file_; }
  // Throws DamagedFile.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string_view shortened_word();

  trace::InputFile file_;
  std::string held_;
  std::string own_word_;  // The last word, if it is not in the file's buffer
  bool began_line_ = true;
  bool has_lines_ = true;
  std::uint64_t line_ = 1;
  bool is_at_bare_end_ = false;
};

}  // namespace ibscope::sim
