#include "writers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>

namespace ibscope::trace {
namespace {

// A byte far past the end of any file, so that the lock is in nobody's way.
struct flock writer_lock(short type) {
  constexpr off_t kFarByte = off_t{1} << 62;
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = kFarByte, .l_len = 1};
}

bool is_announced(int descriptor) {
  struct flock lock = writer_lock(F_RDLCK);
  return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_start != 0;
}

// The kernel grants a read lease only if nobody has the file open for writing. It gives no answer
// about another user's file, and over a network it refuses for other reasons too.
std::optional<bool> lease_shows_writer(int descriptor) {
  // An open() during the lease sends us a signal, and the usual one would end the process.
  fcntl(descriptor, F_SETSIG, SIGURG);
  if (fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0) {
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
  }
  struct statfs system {};
  if (errno != EAGAIN || fstatfs(descriptor, &system) != 0) return std::nullopt;
  const auto type = static_cast<std::uint32_t>(system.f_type);
  if (type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC)
    return std::nullopt;
  return true;
}

template <typename Predicate>
bool any_in_folder(const std::filesystem::path& folder, Predicate holds) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (holds(entry->path())) return true;
  }
  return false;
}

// The mode of a link in /proc/N/fd is that in which the file was opened.
bool process_writes(const std::filesystem::path& process, const struct stat& file) {
  return any_in_folder(process / "fd", [&file](const std::filesystem::path& link) {
    struct stat found {};
    return lstat(link.c_str(), &found) == 0 && (found.st_mode & S_IWUSR) != 0 &&
           stat(link.c_str(), &found) == 0 && found.st_dev == file.st_dev &&
           found.st_ino == file.st_ino;
  });
}

}  // namespace

void announce_writing(int descriptor, bool is_writing) {
  struct flock lock = writer_lock(is_writing ? F_WRLCK : F_UNLCK);
  fcntl(descriptor, F_OFD_SETLK, &lock);
}

bool is_being_written(int descriptor) {
  if (is_announced(descriptor)) return true;
  if (const auto answer = lease_shows_writer(descriptor)) return *answer;
  struct stat file {};
  return fstat(descriptor, &file) == 0 && any_in_folder("/proc", [&file](const auto& process) {
           return process_writes(process, file);
         });
}

bool is_held_for_us(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 && file.st_size == 0 && !is_announced(descriptor) &&
         (process_writes("/proc/self", file) ||
          process_writes(fmt::format("/proc/{}", getppid()), file));
}

}  // namespace ibscope::trace
