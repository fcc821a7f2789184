#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/error.hpp"

namespace ibscope::trace {

inline constexpr std::string_view kSourceMark = "Written by ibscope";
inline constexpr std::string_view kMetricsMark = "# HELP ibscope_";

// What an output holds. It replaces only a file of the same kind.
enum class FileKind : std::uint8_t {
  kTrace,  // pcapng or pcap
  kWaves,
  kWaveView,
  kImage,
  kFlash,
  kCsv,
  kJson,
  kSvg,
  kJunit,
  kDot,
  kFabric,
  kManual,
  kSource,   // Its first line has kSourceMark
  kMetrics,  // It starts with kMetricsMark
  kOnce,     // It replaces no file at all
  kText
};

// Another file got the output's name while it was written. Both files are whole.
class NameTaken : public IoError {
 public:
  // The message ends with this and kept().
  static constexpr std::string_view kKeptIn = ", so ours is in ";

  NameTaken(const std::string& message, std::string path)
      : IoError(message), kept_(std::make_shared<std::string>(std::move(path))) {}

  // Where the output is.
  [[nodiscard]] const std::string& kept() const { return *kept_; }

 private:
  std::shared_ptr<const std::string> kept_;
};

// "-", or a path such as /dev/stdout. Results must then keep out of stdout.
bool names_stdout(std::string_view path);

class OutputPlace;

// A file that appears whole or not at all: it is written beside its place, then renamed.
// A pipe, a device or "-" for stdout is written directly. Failures throw IoError.
//
// Every output goes through this class, which throws InputError rather than replace a file of
// another kind, a file that any program is still writing, or an input or another output of the same
// command. The new file gets the owner, mode and extended attributes of the one that it replaces.
class OutputFile {
 public:
  // kEdit is for a new version of a file that the caller has read, and keeps locked: it may be an
  // input, and all its hard links get the new contents.
  enum class Purpose : std::uint8_t { kOutput, kEdit };

  explicit OutputFile(const std::string& path, FileKind kind = FileKind::kTrace,
                      Purpose purpose = Purpose::kOutput);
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
  // Of all that has been appended.
  [[nodiscard]] std::uint64_t size() const { return flushed_ + used_; }
  // For a library that writes by name, in place of the calls above. Empty if there is no such file.
  [[nodiscard]] const std::string& temporary_path() const { return temporary_; }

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

  // Puts the file in its place. If another has come there meanwhile, or the old one has changed, it
  // gets a name beside that, such as OUT.new.pcapng, and NameTaken is thrown.
  void commit();
  // For a run that failed part way: keeps what there is, but replaces no file. Gives its path.
  std::string salvage();

 private:
  void create_temporary();
  void make_room(std::size_t count);
  void flush();
  [[noreturn]] void fail_after(std::size_t written);
  void close_file();
  void copy_into_place();
  [[noreturn]] void step_aside();
  [[noreturn]] void fail(const char* action) const;

  std::unique_ptr<OutputPlace> place_;
  Purpose purpose_;
  std::string path_;
  std::string temporary_;  // Empty if there is none to rename or remove
  bool has_old_attributes_ = true;
  int descriptor_ = -1;
  std::vector<std::uint8_t> buffer_;
  std::size_t used_ = 0;
  std::uint64_t flushed_ = 0;
  std::size_t (*whole_part_)(std::span<const std::uint8_t>) = nullptr;
};

}  // namespace ibscope::trace
