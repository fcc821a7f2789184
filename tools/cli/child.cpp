#include "child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "ibscope/error.hpp"

namespace ibscope::cli {

Child::Child(std::vector<std::string> arguments, const std::string& folder, Options options) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw IoError(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  output_ = Descriptor(ends[0]);
  const Descriptor written(ends[1]);
  if (options.has_socket && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw IoError(fmt::format("cannot make a socket: {}", std::strerror(errno)));
  socket = Descriptor(options.has_socket ? ends[0] : -1);
  const Descriptor passed(options.has_socket ? ends[1] : -1);
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!options.shares_stderr)
    posix_spawn_file_actions_adddup2(&actions, written.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (passed) posix_spawn_file_actions_adddup2(&actions, passed.get(), kSocket);
  posix_spawn_file_actions_addclosefrom_np(&actions, passed ? kSocket + 1 : kSocket);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  arguments.insert(arguments.begin(), "ibscope");
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  if (options.has_own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int cause =
      posix_spawn(&id_, "/proc/self/exe", &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0)
    throw IoError(fmt::format("cannot start 'ibscope {}': {}", arguments[1], std::strerror(cause)));
}

Child::~Child() {
  signal(SIGTERM);
  wait();
}

void Child::read_lines(const std::function<void(const std::string&)>& take) const {
  std::string line;
  std::array<char, 4096> part{};
  for (ssize_t got = 0;
       (got = read(output_.get(), part.data(), part.size())) > 0 || (got < 0 && errno == EINTR);) {
    for (const char c : std::string_view(part.data(), std::max<ssize_t>(got, 0))) {
      if (c == '\n') {
        take(std::exchange(line, {}));
      } else {
        line += c;
      }
    }
  }
}

void Child::signal(int number) const {
  if (id_ != 0) kill(id_, number);
}

int Child::wait() {
  int status = 0;
  while (id_ != 0 && waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Child::run(std::vector<std::string> arguments, const std::string& folder) {
  Child child(std::move(arguments), folder);
  std::string text;
  child.read_lines([&text](const std::string& line) { text += line + '\n'; });
  if (child.wait() != 0) throw InputError(text);
  return text;
}

}  // namespace ibscope::cli
