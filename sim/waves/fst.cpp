#include "waves/fst.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

#include "ibscope/error.hpp"
#include "waves/fst_reader.h"

namespace ibscope::sim {
namespace {

// Some damage sends the reader into an endless loop, so it may use only so much processor time
// between two writes. The longest real pause is for unpacking the whole file.
itimerval longest_pause(std::uintmax_t file_bytes) {
  constexpr std::uintmax_t kBytesPerSecond = 100'000;
  return {.it_value = {.tv_sec = static_cast<time_t>(2 + file_bytes / kBytesPerSecond)}};
}

ssize_t write_and_restart_timer(void* pause, const char* bytes, std::size_t count) {
  setitimer(ITIMER_VIRTUAL, static_cast<const itimerval*>(pause), nullptr);
  return write(STDOUT_FILENO, bytes, count);
}

// The whole life of the child process.
[[noreturn]] void convert(int input, int output, itimerval pause) {
  // The parent's signal handlers are not for this process, and a crash is no news.
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int deadly : {SIGPIPE, SIGVTALRM}) {
    std::signal(deadly, SIG_DFL);
    sigdelset(&blocked, deadly);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);

  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  setitimer(ITIMER_VIRTUAL, &pause, nullptr);
  // By its real name, the reader would put temporary files beside the user's file.
  _exit(ibscope_fst_to_vcd("/proc/self/fd/0",
                           fopencookie(&pause, "w", {.write = write_and_restart_timer})));
}

}  // namespace

FstText::FstText(const std::string& path, const trace::InputFile& file) : name_(file.name()) {
  if (path == "-" || file.is_packed() || !std::filesystem::is_regular_file(path))
    throw InputError(name_ + ": FST must be a plain file, neither a pipe nor compressed");
  const itimerval pause = longest_pause(std::filesystem::file_size(path));
  const Descriptor input(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<int, 2> ends{};
  if (!input || pipe2(ends.data(), O_CLOEXEC) != 0)
    throw IoError(name_ + ": " + std::strerror(errno));
  pipe_ = Descriptor(ends[0]);
  const Descriptor output(ends[1]);

  const pid_t child = fork();
  if (child < 0) throw IoError(name_ + ": " + std::strerror(errno));
  if (child == 0) convert(input.get(), output.get(), pause);
  converter_ = child;
}

FstText::~FstText() {
  if (converter_ == 0) return;
  kill(converter_, SIGKILL);
  waitpid(converter_, nullptr, 0);
}

trace::InputFile FstText::text() {
  trace::InputFile file(std::move(pipe_), name_);
  if (file.at_end()) finish();
  return file;
}

void FstText::finish() {
  int status = 0;
  if (converter_ != 0) waitpid(std::exchange(converter_, 0), &status, 0);
  if (status != 0) throw trace::DamagedFile(name_ + ": the FST file is cut off or damaged");
}

}  // namespace ibscope::sim
