#include "analysis/index/scan.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "ibscope/text.hpp"
#include "ibscope/trace/subjects.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kSpillStep = 4 << 20;

[[noreturn]] void fail_temporary(int cause) {
  throw IoError(fmt::format(
      "cannot write a temporary file in {}: {}; set TMPDIR to a folder with room",
      printable(std::filesystem::temp_directory_path().string()), std::strerror(cause)));
}

Descriptor nameless_file() {
  std::string path = std::filesystem::temp_directory_path() / "ibscope-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) fail_temporary(errno);
  unlink(path.c_str());
  return file;
}

Descriptor unpacked(trace::InputFile packed) {
  Descriptor plain = nameless_file();
  for (Bytes part; !(part = packed.peek(1 << 18)).empty();) {
    const ssize_t written = write(plain.get(), part.data(), part.size());
    if (written < 0) fail_temporary(errno);
    packed.skip(written);
  }
  return plain;
}

}  // namespace

Snapshot::Snapshot(const std::string& path, std::string name)
    : name_(std::move(name)), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0)
    throw InputError(fmt::format("{}: {}", printable(name_), std::strerror(errno)));
  if (!S_ISREG(status.st_mode))
    throw InputError(
        fmt::format("{}: the viewer needs a file, not a folder or a pipe", printable(name_)));
  was_packed_ = open().is_packed();
  if (was_packed_) file_ = unpacked(open());
  trace::Reader reader(open());
  trace::for_each_subject(reader, [this](const protocol::Subject& first) {
    origin_ns_ = first.first_frame_ns;
    return false;
  });
  metadata_ = reader.metadata();
}

trace::InputFile Snapshot::open() const {
  return {fmt::format("/proc/self/fd/{}", file_.get()), name_};
}

Scan::Scan(const Snapshot& snapshot, Pass pass)
    : thread_([this, &snapshot, pass = std::move(pass)](const std::stop_token& stop) {
        // Answers to the page come first.
        [[maybe_unused]] const int niceness = nice(5);
        try {
          trace::Reader reader(snapshot.open());
          unsigned calls = 0;
          outcome_ = pass(reader, [&] {
            if (++calls % 1024 != 0) return true;
            share_ = reader.file().share_buffered();
            return !stop.stop_requested();
          });
        } catch (const std::exception& error) {
          outcome_.damage = error.what();
        }
        is_done_ = true;
      }) {}

Json Scan::status() const {
  if (!is_done_)
    return {{"done", false}, {"share", share_.load()}, {"error", ""}, {"notices", Json::array()}};
  return {{"done", true}, {"share", 1}, {"error", outcome_.damage}, {"notices", outcome_.notices}};
}

Spill::Spill() : file_(nameless_file()) {}

Spill::~Spill() {
  if (room_ != 0) munmap(start_, room_);
}

std::uint8_t* Spill::append(std::size_t bytes) {
  if (size_ + bytes > room_) {
    const std::size_t room = round_up(size_ + bytes, kSpillStep);
    // A page without a block behind it would end the program when it is written.
    if (const int cause = posix_fallocate(file_.get(), static_cast<off_t>(room_),
                                          static_cast<off_t>(room - room_)))
      fail_temporary(cause);
    void* const start =
        room_ == 0 ? mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                   : mremap(start_, room_, room, MREMAP_MAYMOVE);
    if (start == MAP_FAILED && errno == ENOMEM)
      throw IoError("the index of the trace needs more address space than 'ulimit -v' allows");
    if (start == MAP_FAILED) fail_temporary(errno);
    start_ = static_cast<std::uint8_t*>(start);
    // One call costs less than a fault for each page. Where it fails, the faults do the work.
    if (room_ != 0) madvise(start_ + room_, room - room_, MADV_POPULATE_WRITE);
    room_ = room;
  }
  return start_ + std::exchange(size_, size_ + bytes);
}

}  // namespace ibscope::analysis
