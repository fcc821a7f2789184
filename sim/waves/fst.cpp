#include "waves/fst.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

namespace ibscope::sim {

FstText::FstText(const std::string& path, const trace::InputFile& file) : name_(file.name()) {
  if (path == "-" || file.is_packed() || !std::filesystem::is_regular_file(path))
    throw InputError(name_ + ": FST must be a plain file, neither a pipe nor compressed");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw IoError(std::strerror(errno));
  pipe_ = Descriptor(ends[0]);
  const Descriptor writing(ends[1]);

  std::string program = "fst2vcd";
  std::string input = "--fstname=" + path;
  const std::array<char*, 3> words{program.data(), input.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawnp(&converter_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw IoError(name_ + ": FST needs fst2vcd, from the package gtkwave: " + std::strerror(error));
  }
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
