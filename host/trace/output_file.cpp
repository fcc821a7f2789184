#include "ibscope/trace/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <tuple>
#include <utility>

#include "ibscope/bytes.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kWriteBufferBytes = 1 << 18;
constexpr int kMostTemporaries = 1000;

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path), buffer_(kWriteBufferBytes) {
  if (path.empty()) throw InputError("the output file has no name");
  struct stat existing {};
  const bool exists = path != "-" && stat(path.c_str(), &existing) == 0;
  if (path == "-" || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail("write");
    return;
  }
  if (exists) {
    if (access(path.c_str(), W_OK) != 0) fail("write");
    // Renaming onto a symbolic link would replace the link, not the file.
    if (std::filesystem::is_symlink(path)) path_ = std::filesystem::canonical(path);
  }
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = attempt == 0 ? path_ + ".partial" : fmt::format("{}.{}.partial", path_, attempt);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && (errno != EEXIST || attempt == kMostTemporaries)) fail("create");
  }
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::make_room(std::size_t count) {
  flush();
  if (buffer_.size() < count) buffer_.resize(count);
}

std::span<std::uint8_t> OutputFile::append(std::size_t count) {
  const auto room = append_raw(count);
  std::memset(room.data(), 0, count);
  return room;
}

void OutputFile::write(std::string_view text) {
  copy_bytes(bytes_of_text(text), append_raw(text.size()).data());
}

void OutputFile::flush() {
  for (std::size_t done = 0; done < used_;) {
    const ssize_t written = ::write(descriptor_, buffer_.data() + done, used_ - done);
    if (written < 0 && errno != EINTR) fail_after(done);
    if (written > 0) done += written;
  }
  used_ = 0;
}

void OutputFile::fail_after(std::size_t written) {
  if (whole_part_ == nullptr || temporary_.empty()) fail("write");
  const std::string cause = std::strerror(errno);
  const auto torn = static_cast<off_t>(written - whole_part_(std::span(buffer_).first(written)));
  std::ignore = ftruncate(descriptor_, lseek(descriptor_, 0, SEEK_CUR) - torn);
  std::string kept = std::exchange(temporary_, {});
  if (access(path_.c_str(), F_OK) != 0 && rename(kept.c_str(), path_.c_str()) == 0) kept = path_;
  throw IoError(fmt::format("{}: cannot write it: {}; what came before is in {}", printable(path_),
                            cause, printable(kept)));
}

void OutputFile::close_file() {
  flush();
  if (!temporary_.empty() && fsync(descriptor_) != 0 && errno != EINVAL) fail("write");
  if (close(std::exchange(descriptor_, -1)) != 0) fail("write");
}

void OutputFile::commit() {
  close_file();
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) fail("replace");
  temporary_.clear();
}

std::string OutputFile::salvage() {
  if (temporary_.empty() || access(path_.c_str(), F_OK) != 0) {
    commit();
    return path_;
  }
  close_file();
  return std::exchange(temporary_, {});
}

void OutputFile::fail(const char* action) const {
  const int cause = errno;
  throw IoError(
      fmt::format("{}: cannot {} it: {}", printable(path_), action, std::strerror(cause)));
}

void refuse_same_file(const std::string& other, const std::string& output) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (other.empty() || other == "-" || output.empty() || output == "-") return;
  const bool same =
      fs::exists(other, absent)
          ? fs::is_regular_file(other, absent) && fs::equivalent(other, output, absent)
          : fs::weakly_canonical(fs::absolute(other), absent) ==
                fs::weakly_canonical(fs::absolute(output), absent);
  if (same) {
    throw InputError(
        fmt::format("{}: writing it would replace {}", printable(output), printable(other)));
  }
}

}  // namespace ibscope::trace
