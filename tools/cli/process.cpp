#include "process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "command_line.hpp"
#include "ibscope/error.hpp"

namespace ibscope::cli {
namespace {

[[noreturn]] void run_child(int socket, const std::function<int(sim::Channel&)>& function) {
  constexpr int kSocket = 3;
  dup2(socket, kSocket);
  fcntl(kSocket, F_SETFD, FD_CLOEXEC);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  closefrom(kSocket + 1);
  sim::Channel parent{Descriptor(kSocket)};
  int status = kIoFailure;
  passing_errors_to(parent, [&] { status = function(parent); });
  // The objects of the parent are here too, and their destructors would remove its files.
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

Process::Process(const std::function<int(sim::Channel&)>& function) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw IoError(fmt::format("cannot make a socket: {}", std::strerror(errno)));
  channel_ = sim::Channel(Descriptor(ends[0]));
  const Descriptor childs_end(ends[1]);
  // Otherwise both processes would write what stdio holds back.
  std::fflush(nullptr);
  id_ = fork();
  if (id_ < 0) throw IoError(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (id_ != 0) return;
  // A child that has something to save calls catch_signals() itself.
  std::signal(SIGTERM, SIG_DFL);
  run_child(childs_end.get(), function);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGTERM);
  wait();
}

Json Process::result() {
  if (auto result = receive_json(channel_, sim::MessageType::kResult)) return std::move(*result);
  if (channel_.gives_up && channel_.gives_up()) throw IoError("interrupted");
  throw IoError(fmt::format("its process ended with status {}", wait()));
}

int Process::wait() {
  channel_ = sim::Channel(Descriptor());
  while (id_ != 0 && waitpid(id_, &status_, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_);
}

void passing_errors_to(sim::Channel& channel, const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    channel.send(sim::MessageType::kInputError, bytes_of_text(error.what()));
  } catch (const std::exception& error) {
    channel.send(sim::MessageType::kIoError, bytes_of_text(error.what()));
  }
}

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGTERM); }

void send_json(sim::Channel& channel, sim::MessageType type, const Json& value) {
  channel.send(type, Json::to_msgpack(value));
}

std::optional<Json> receive_json(sim::Channel& channel, sim::MessageType type) {
  while (const std::optional<sim::ChannelMessage> message = channel.receive()) {
    if (message->type == type)
      return Json::from_msgpack(message->body.begin(), message->body.end());
  }
  return std::nullopt;
}

}  // namespace ibscope::cli
