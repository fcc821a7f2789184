#include "ibscope/trace/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "ibscope/text.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kBufferBytes = 1 << 18;

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "stdin" : printable(path)),
      file_(nullptr, gzclose),
      buffer_(kBufferBytes) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(fmt::format("{}: {}", name_, std::strerror(errno)));
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) throw std::bad_alloc();
  struct stat status {};
  fstat(descriptor, &status);
  if (S_ISDIR(status.st_mode)) throw InputError(fmt::format("{}: is a folder, not a file", name_));
  if (S_ISREG(status.st_mode)) file_bytes_ = status.st_size;
}

void InputFile::fill(std::size_t count) {
  if (exhausted_) return;
  std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  end_ -= start_;
  start_ = 0;
  if (buffer_.size() < count) buffer_.resize(count);
  while (end_ < count && !exhausted_) {
    // zlib drops what a failing call has unpacked, so short calls lose less of a damaged file.
    const std::size_t most = gzdirect(file_.get()) != 0 ? kBufferBytes : 4096;
    const auto wanted = static_cast<unsigned>(std::min(buffer_.size() - end_, most));
    const int got = gzread(file_.get(), buffer_.data() + end_, wanted);
    if (got > 0) {
      end_ += got;
      continue;
    }
    exhausted_ = true;
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_ERRNO) throw IoError(describe(std::strerror(errno)));
    if (code != Z_OK) {
      gzip_fault_ =
          code == Z_BUF_ERROR ? "the gzip stream is cut off" : "the gzip stream is corrupt";
    }
  }
}

Bytes InputFile::need(std::size_t count, std::string_view what) {
  const Bytes bytes = peek(count);
  if (bytes.size() < count) {
    fail(fmt::format("{} in {}: it needs {} bytes, and {} are left",
                     gzip_fault_.empty() ? "the file is cut off" : gzip_fault_, what, count,
                     bytes.size()));
  }
  return bytes;
}

bool InputFile::at_end() {
  if (!peek(1).empty()) return false;
  if (!gzip_fault_.empty()) fail(gzip_fault_);
  return true;
}

double InputFile::share_read() const {
  if (file_bytes_ == 0) return 0;
  const auto consumed = gzdirect(file_.get()) != 0 ? static_cast<double>(offset_)
                                                   : static_cast<double>(gzoffset(file_.get()));
  return consumed / static_cast<double>(file_bytes_);
}

std::string InputFile::describe(std::string_view cause) const {
  return fmt::format("{}: offset {}{}: {}", name_, offset_,
                     gzdirect(file_.get()) != 0 ? "" : " of the unpacked data", cause);
}

}  // namespace ibscope::trace
