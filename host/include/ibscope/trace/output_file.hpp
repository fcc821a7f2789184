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
  // The same without the zeros.
  std::span<std::uint8_t> append_raw(std::size_t count) {
    if (buffer_.size() - used_ < count) make_room(count);
    used_ += count;
    return {buffer_.data() + used_ - count, count};
  }
  void write(std::string_view text);

  // For what cannot be made again: a write that fails leaves what came before, as salvage() does.
  // `whole_part` tells how many of some bytes, which start at an append(), are worth keeping.
  void keep_on_failure(std::size_t (*whole_part)(std::span<const std::uint8_t>)) {
    whole_part_ = whole_part;
  }
  // Writes what is held back, if this is a pipe or the like, whose reader may be waiting, or a file
  // to keep on failure.
  void pass_on_to_reader() {
    if (temporary_.empty() || whole_part_ != nullptr) flush();
  }

  // Puts the file in its place.
  void commit();
  // For a run that failed part way: keeps what there is, but replaces no file. Gives its path.
  std::string salvage();

 private:
  void make_room(std::size_t count);
  void flush();
  [[noreturn]] void fail_after(std::size_t written);
  void close_file();
  [[noreturn]] void fail(const char* action) const;

  std::string path_;
  std::string temporary_;  // Empty if there is none to rename or remove
  int descriptor_ = -1;
  std::vector<std::uint8_t> buffer_;
  std::size_t used_ = 0;
  std::size_t (*whole_part_)(std::span<const std::uint8_t>) = nullptr;
};

// Throws InputError if writing `output` would replace `other`, an input or another output.
void refuse_same_file(const std::string& other, const std::string& output);

}  // namespace ibscope::trace
