#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/bytes.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text_decoder.hpp"

namespace ibscope::trace {

// A file that is cut off or broken at some place. All that was read before it is good.
class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

// Reads a file or a pipe once, from start to end, and unpacks it if it is gzip, zstd or lz4.
// "-" is stdin. A signal that interrupts the wait for a pipe ends the input. For a name that only
// the parts of a recording have, it reads those one after the other.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  // Messages call it `name`.
  InputFile(const std::string& path, const std::string& name);
  InputFile(Descriptor file, const std::string& name);
  InputFile(InputFile&&) noexcept;
  ~InputFile();

  // The next `count` bytes, or all that are left if those are fewer. They last until the next call.
  Bytes peek(std::size_t count) {
    if (end_ - start_ < count) fill(count);
    return {buffer_.data() + start_, std::min(count, end_ - start_)};
  }
  // As peek(), but too few bytes are an error. `what` is the thing that starts here.
  Bytes need(std::size_t count, std::string_view what) {
    const Bytes bytes = peek(count);
    if (bytes.size() < count) fail_for_lack(count, what);
    return bytes;
  }
  void skip(std::size_t count) {
    start_ += count;
    offset_ += count;
  }
  // From here on it gives UTF-8, as TextDecoder makes it of the file's bytes. Call it at the start.
  void read_as_text();
  // Only in a plain file, and not in text.
  void seek(std::uint64_t offset);
  [[nodiscard]] bool is_packed() const;
  [[nodiscard]] bool has_parts() const { return !parts_.empty(); }
  // Throws if the bytes ran out early, as they do in a broken compressed stream.
  bool at_end() { return start_ == end_ && has_ended(); }

  // The bytes given so far then last as long as that vector: when the buffer next runs out, the
  // two trade places, once. Null takes it back.
  void retire_buffer_to(std::vector<std::uint8_t>* keeper) { keeper_ = keeper; }
  [[nodiscard]] bool will_retire_buffer() const { return keeper_ != nullptr; }

  // As it is stored. 0 for a pipe.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  // How much of the file is read, from 0 to 1; 0 if its size is unknown.
  [[nodiscard]] double share_read() const;
  // The same when the buffer was last filled. Any thread may ask.
  [[nodiscard]] double share_buffered() const;

  // "NAME: offset N: CAUSE". Of parts, it names the one that is being read.
  [[nodiscard]] std::string describe(std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const { throw DamagedFile(describe(cause)); }

 private:
  class Source;

  struct Part {
    std::string path;
    std::uint64_t offset = UINT64_MAX;  // Where its bytes start, once it is open
    bool is_packed = false;
  };

  InputFile(const std::vector<std::string>& files, const std::string& name);

  bool open_next_part();
  void fill(std::size_t count);
  void decode_from(std::size_t first, bool is_last);
  bool has_ended();
  [[noreturn, gnu::cold]] void fail_for_lack(std::size_t count, std::string_view what) const;

  std::string name_;
  std::unique_ptr<Source> source_;
  std::vector<Part> parts_;
  std::size_t parts_opened_ = 0;
  std::optional<TextDecoder> decoder_;
  std::vector<std::uint8_t> buffer_;
  std::vector<std::uint8_t>* keeper_ = nullptr;
  mutable double share_buffered_ = 0;  // Only through std::atomic_ref, so that the file can move
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::uint64_t offset_ = 0;
};

// Whether a file that starts with these bytes is a waveform in the FST format.
inline constexpr std::size_t kFstSampleBytes = 9;
bool starts_as_fst(Bytes start);

}  // namespace ibscope::trace
