#include "ibscope/trace/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <tuple>
#include <utility>

#include "ibscope/bytes.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/text.hpp"
#include "output_place.hpp"
#include "writers.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kWriteBufferBytes = 1 << 18;
constexpr int kMostTemporaries = 1000;

// False, with errno set, if the name is taken or the file cannot be moved.
bool rename_to_free_name(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL && errno != ENOSYS) return false;
  // NFS and some others lack that flag.
  struct stat there {};
  if (lstat(to.c_str(), &there) != 0) return rename(from.c_str(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

// An ACL is an extended attribute too. False if something could not be copied.
bool copy_attributes(const std::string& path, const struct stat& old, int to) {
  const bool has_owner = fchown(to, old.st_uid, old.st_gid) == 0;
  if (!has_owner) std::ignore = fchown(to, static_cast<uid_t>(-1), old.st_gid);
  // The one that the folder gives to a new file.
  fremovexattr(to, "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(path.c_str(), names.data(), names.size()), 0));
  std::string value(XATTR_SIZE_MAX, '\0');
  bool has_all = has_owner;
  for (const char* name = names.c_str(); *name != 0; name += std::strlen(name) + 1) {
    const ssize_t size = getxattr(path.c_str(), name, value.data(), value.size());
    has_all &= size >= 0 && fsetxattr(to, name, value.data(), size, 0) == 0;
  }
  return fchmod(to, old.st_mode & (has_owner ? ALLPERMS : ACCESSPERMS)) == 0 && has_all;
}

}  // namespace

bool names_stdout(std::string_view path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

OutputFile::OutputFile(const std::string& path, FileKind kind, Purpose purpose)
    : place_(std::make_unique<OutputPlace>(names_stdout(path) ? "-" : path, kind, purpose)),
      purpose_(purpose),
      path_(place_->path()),
      buffer_(kWriteBufferBytes) {
  if (place_->is_stream()) {
    descriptor_ = names_stdout(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail("write");
  } else {
    create_temporary();
  }
  announce_writing(descriptor_, true);
}

void OutputFile::create_temporary() {
  const auto& old = place_->old_file();
  if (old && access(path_.c_str(), W_OK) != 0) fail("write");
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = attempt == 0 ? path_ + ".partial" : fmt::format("{}.{}.partial", path_, attempt);
    descriptor_ =
        open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (descriptor_ < 0 && (errno != EEXIST || attempt == kMostTemporaries)) fail("create");
    if (descriptor_ < 0) place_->refuse_rival(temporary_);
  }
  if (old) has_old_attributes_ = copy_attributes(path_, *old, descriptor_);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    announce_writing(descriptor_, false);
    close(descriptor_);
  }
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
  flushed_ += std::exchange(used_, 0);
}

void OutputFile::fail_after(std::size_t written) {
  if (whole_part_ == nullptr || temporary_.empty()) fail("write");
  const std::string cause = std::strerror(errno);
  const auto torn = static_cast<off_t>(written - whole_part_(std::span(buffer_).first(written)));
  if (torn != 0) std::ignore = ftruncate(descriptor_, lseek(descriptor_, 0, SEEK_CUR) - torn);
  std::string kept = std::exchange(temporary_, {});
  if (rename_to_free_name(kept, path_)) kept = path_;
  throw IoError(fmt::format("{}: cannot write it: {}; what came before is in {}", printable(path_),
                            cause, printable(kept)));
}

void OutputFile::close_file() {
  flush();
  if (!temporary_.empty() && fsync(descriptor_) != 0 && errno != EINVAL) fail_after(0);
  announce_writing(descriptor_, false);
  if (close(std::exchange(descriptor_, -1)) != 0) fail_after(0);
}

void OutputFile::commit() {
  close_file();
  if (temporary_.empty()) return;
  place_->check_kind_of(temporary_);
  const auto& old = place_->old_file();
  const bool is_edit = purpose_ == Purpose::kEdit;
  if (!old || place_->has_changed()) {
    if (is_edit && old) {
      throw IoError(fmt::format("{}: another program has changed it meanwhile, so it is left alone",
                                printable(path_)));
    }
    if (!rename_to_free_name(temporary_, path_)) errno == EEXIST ? step_aside() : fail_after(0);
  } else if (is_edit && (old->st_nlink > 1 || !has_old_attributes_)) {
    copy_into_place();
  } else if (rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail_after(0);
  }
  temporary_.clear();
}

// Only the old file itself has its other names, or an owner that we cannot give. The temporary file
// stays until the copy is whole.
void OutputFile::copy_into_place() {
  const Descriptor from(open(temporary_.c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor to(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  struct stat fresh {};
  if (!from || !to || fstat(from.get(), &fresh) != 0) fail("write");
  if (fallocate(to.get(), FALLOC_FL_KEEP_SIZE, 0, fresh.st_size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    fail("write");
  }
  const std::string whole = std::exchange(temporary_, {});
  off_t done = 0;
  while (done < fresh.st_size &&
         (sendfile(to.get(), from.get(), &done, fresh.st_size - done) > 0 || errno == EINTR)) {
  }
  if (done != fresh.st_size || ftruncate(to.get(), done) != 0 || fsync(to.get()) != 0) {
    const std::string cause = std::strerror(errno);
    throw IoError(fmt::format("{}: cannot write it: {}; all of it is in {}", printable(path_),
                              cause, printable(whole)));
  }
  unlink(whole.c_str());
}

void OutputFile::step_aside() {
  std::string kept = std::exchange(temporary_, {});
  for (int attempt = 1; attempt <= kMostTemporaries; ++attempt) {
    std::filesystem::path beside = path_;
    beside.replace_extension(fmt::format("new{}{}", attempt == 1 ? "" : std::to_string(attempt),
                                         beside.extension().string()));
    if (!rename_to_free_name(kept, beside)) continue;
    kept = beside;
    break;
  }
  throw NameTaken(fmt::format("{}: another program has written it meanwhile{}{}", printable(path_),
                              NameTaken::kKeptIn, printable(kept)),
                  kept);
}

std::string OutputFile::salvage() {
  close_file();
  std::string kept = std::exchange(temporary_, {});
  return kept.empty() || rename_to_free_name(kept, path_) ? path_ : kept;
}

void OutputFile::fail(const char* action) const {
  const int cause = errno;
  throw IoError(
      fmt::format("{}: cannot {} it: {}", printable(path_), action, std::strerror(cause)));
}

}  // namespace ibscope::trace
