#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ibscope::trace {

// A file that appears whole or not at all: it is written beside its place, then renamed.
// A pipe, a device or "-" for stdout is written directly. Failures throw IoError.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Zeroed room for the next bytes, to be filled before any other call.
  std::span<std::uint8_t> append(std::size_t count);
  void write(std::string_view text);

  // Writes what is held back, if this is a pipe or the like, whose reader may be waiting.
  void pass_on_to_reader() {
    if (temporary_.empty()) flush();
  }

  // Puts the file in its place.
  void commit();
  // For a run that failed part way: keeps what there is, but replaces no file. Gives its path.
  std::string salvage();

 private:
  void flush();
  void close_file();
  [[noreturn]] void fail(const char* action) const;

  std::string path_;
  std::string temporary_;  // Empty if there is none to rename or remove
  int descriptor_ = -1;
  std::vector<std::uint8_t> buffer_;
  std::size_t used_ = 0;
};

// Throws InputError if writing `output` would replace `other`, an input or another output.
void refuse_same_file(const std::string& other, const std::string& output);

}  // namespace ibscope::trace
