#include "ibscope/trace/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "ibscope/command_files.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/parts.hpp"
#include "unpacker.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kReadBufferBytes = 1 << 18;

Descriptor open_for_reading(const std::string& path, const std::string& name) {
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw InputError(fmt::format("{}: {}", printable(name), std::strerror(errno)));
  note_input(file.get(), name);
  return file;
}

}  // namespace

// The bytes of a descriptor, unpacked if they are compressed. It gives what there is and does not
// wait for more, so a slow pipe holds nothing back.
class InputFile::Source {
 public:
  Source(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { close(descriptor_); }

  void detect_compression() {
    std::size_t got = 0;
    while (got < Unpacker::kMagicBytes && !ended_) got += read_raw(std::span(raw_).subspan(got));
    unread_ = Bytes(raw_).first(got);
    unpacker_ = Unpacker::of(unread_);
  }

  [[nodiscard]] bool is_packed() const { return unpacker_ != nullptr; }

  // 0 at the end.
  std::size_t read(std::span<std::uint8_t> into) {
    if (is_packed()) return unpack(into);
    if (unread_.empty()) return read_raw(into);
    const std::size_t count = std::min(unread_.size(), into.size());
    copy_bytes(unread_.first(count), into.data());
    unread_ = unread_.subspan(count);
    return count;
  }

  bool seek(std::uint64_t offset) {
    if (is_packed()) return false;
    unread_ = {};
    ended_ = false;
    return lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) >= 0;
  }

  std::uint64_t file_bytes = 0;
  std::uint64_t bytes_read = 0;
  std::string fault;  // Why the bytes ran out early

 private:
  std::size_t read_raw(std::span<std::uint8_t> into) {
    const ssize_t got = ended_ ? 0 : ::read(descriptor_, into.data(), into.size());
    if (got < 0 && errno != EINTR) {
      throw IoError(fmt::format("{}: cannot read it: {}", name_, std::strerror(errno)));
    }
    if (got < 0) fault = "reading was interrupted";
    ended_ = got <= 0;
    if (ended_) return 0;
    bytes_read += got;
    return got;
  }

  std::size_t unpack(std::span<std::uint8_t> into) {
    std::span<std::uint8_t> room = into;
    while (room.size() == into.size() && fault.empty()) {
      // Output may still be held back when all input has been taken.
      if (in_frame_) {
        const Unpacker::Outcome outcome = unpacker_->unpack(unread_, room);
        in_frame_ = outcome == Unpacker::Outcome::kInFrame;
        if (outcome == Unpacker::Outcome::kCorrupt)
          fault = fmt::format("the {} stream is corrupt", unpacker_->name());
      }
      if (room.size() == into.size() && fault.empty() && !feed()) break;
    }
    return into.size() - room.size();
  }

  // Gets input, and starts the next frame if one has ended. Zeros after the last are padding.
  bool feed() {
    if (unread_.empty()) unread_ = Bytes(raw_).first(read_raw(raw_));
    if (unread_.empty() && in_frame_ && fault.empty())
      fault = fmt::format("the {} stream is cut off", unpacker_->name());
    if (unread_.empty() || (!in_frame_ && unread_.front() == 0)) return false;
    in_frame_ = true;
    return true;
  }

  int descriptor_;
  std::string name_;
  std::array<std::uint8_t, 1 << 16> raw_{};
  Bytes unread_;  // Of raw_
  std::unique_ptr<Unpacker> unpacker_;
  bool in_frame_ = true;
  bool ended_ = false;
};

InputFile::InputFile(const std::string& path) : InputFile(path, path == "-" ? "stdin" : path) {}

InputFile::InputFile(const std::string& path, const std::string& name)
    : InputFile(files_of(path), name) {}

InputFile::InputFile(const std::vector<std::string>& files, const std::string& name)
    : InputFile(open_for_reading(files.front(), name), name) {
  if (files.size() == 1) return;
  source_->file_bytes = 0;
  for (const std::string& path : files) {
    // So that no output of this command replaces it.
    open_for_reading(path, path);
    source_->file_bytes += std::filesystem::file_size(path);
    parts_.push_back({path});
  }
  parts_[parts_opened_++] = {files.front(), 0, source_->is_packed()};
}

bool InputFile::open_next_part() {
  if (parts_opened_ == parts_.size() || !source_->fault.empty()) return false;
  Part& part = parts_[parts_opened_++];
  auto next = std::make_unique<Source>(open_for_reading(part.path, part.path).release(),
                                       printable(part.path));
  next->file_bytes = source_->file_bytes;
  next->bytes_read = source_->bytes_read;
  next->detect_compression();
  source_ = std::move(next);
  part.offset = offset_ + (end_ - start_);
  part.is_packed = source_->is_packed();
  return true;
}

InputFile::InputFile(Descriptor file, const std::string& name)
    : name_(printable(name)), buffer_(kReadBufferBytes) {
  const int descriptor = file.release();
  source_ = std::make_unique<Source>(descriptor, name_);
  struct stat status {};
  fstat(descriptor, &status);
  if (S_ISDIR(status.st_mode)) throw InputError(fmt::format("{}: is a folder, not a file", name_));
  if (S_ISREG(status.st_mode)) source_->file_bytes = status.st_size;
  source_->detect_compression();
}

InputFile::InputFile(InputFile&&) noexcept = default;
InputFile::~InputFile() = default;

void InputFile::fill(std::size_t count) {
  const std::uint8_t* const unread = buffer_.data() + start_;
  if (keeper_ != nullptr) {
    keeper_->resize(std::max({keeper_->size(), kReadBufferBytes, end_ - start_}));
    buffer_.swap(*std::exchange(keeper_, nullptr));
  }
  std::memmove(buffer_.data(), unread, end_ - start_);
  end_ -= start_;
  start_ = 0;
  if (buffer_.size() < count) buffer_.resize(count);
  for (std::size_t got = 1; end_ < count && (got != 0 || open_next_part());) {
    const std::size_t first = end_;
    got = source_->read({&buffer_[first], std::min(buffer_.size() - first, kReadBufferBytes)});
    end_ += got;
    if (decoder_) decode_from(first, got == 0);
  }
  std::atomic_ref(share_buffered_).store(share_read(), std::memory_order_relaxed);
}

void InputFile::read_as_text() {
  peek(TextDecoder::kLongestMark);
  decoder_.emplace();
  decode_from(start_, false);
}

// Replaces the buffer's bytes from `first` on with their text.
void InputFile::decode_from(std::size_t first, bool is_last) {
  const Bytes bytes = Bytes(buffer_).subspan(first, end_ - first);
  const std::string text = decoder_->decode(text_of_bytes(bytes), is_last);
  end_ = first + text.size();
  if (buffer_.size() < end_) buffer_.resize(end_);
  copy_bytes(bytes_of_text(text), buffer_.data() + first);
}

void InputFile::fail_for_lack(std::size_t count, std::string_view what) const {
  fail(fmt::format("{} in {}: it needs {} bytes, and {} are left",
                   source_->fault.empty() ? "the file is cut off" : source_->fault, what, count,
                   end_ - start_));
}

void InputFile::seek(std::uint64_t offset) {
  if (offset >= offset_ && offset - offset_ <= end_ - start_) return skip(offset - offset_);
  if (has_parts() || !source_->seek(offset))
    throw IoError(fmt::format("{}: it can only be read in order", name_));
  start_ = end_ = 0;
  offset_ = offset;
}

bool InputFile::is_packed() const { return source_->is_packed(); }

bool InputFile::has_ended() {
  if (!peek(1).empty()) return false;
  if (!source_->fault.empty()) fail(source_->fault);
  return true;
}

double InputFile::share_read() const {
  if (source_->file_bytes == 0) return 0;
  return static_cast<double>(is_packed() || has_parts() || decoder_ ? source_->bytes_read
                                                                    : offset_) /
         static_cast<double>(source_->file_bytes);
}

double InputFile::share_buffered() const {
  return std::atomic_ref(share_buffered_).load(std::memory_order_relaxed);
}

std::uint64_t InputFile::size() const { return source_->file_bytes; }

std::string InputFile::describe(std::string_view cause) const {
  const auto after = std::ranges::upper_bound(parts_, offset_, {}, &Part::offset);
  const Part part = after != parts_.begin() ? after[-1] : Part{name_, 0, is_packed()};
  return fmt::format("{}: offset {}{}: {}", has_parts() ? printable(part.path) : name_,
                     offset_ - part.offset, part.is_packed ? " of the unpacked data" : "", cause);
}

}  // namespace ibscope::trace
