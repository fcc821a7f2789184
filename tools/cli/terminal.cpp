#include "terminal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <span>

namespace ibscope::cli {
namespace {

constexpr auto kInterval = std::chrono::milliseconds(200);
constexpr const char* kClearLine = "\r\x1b[K";

volatile std::sig_atomic_t stop_flag = 0;
volatile std::sig_atomic_t second_stop_allowed = 0;
volatile std::sig_atomic_t second_stop_flag = 0;
volatile std::sig_atomic_t button_flag = 0;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  // A stop must also end a wait for piped input.
  action.sa_flags = signal == SIGUSR1 ? SA_RESTART : 0;
  sigaction(signal, &action, nullptr);
}

// `timeout` and some shells send one interrupt twice, so only a later one gives up on saving.
void request_stop(int signal) {
  static std::time_t first = 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (stop_flag == 0) first = now.tv_sec;
  stop_flag = signal;
  if (signal != SIGINT || now.tv_sec <= first + 1) return;
  if (second_stop_allowed != 0 && second_stop_flag == 0) {
    second_stop_flag = 1;
    first = now.tv_sec;
  } else {
    handle(SIGINT, SIG_DFL);
    raise(SIGINT);
  }
}

// Ctrl-C discards what was typed, even after a poll has seen it.
// Standard output shares these flags, so they are put back at once.
ssize_t read_without_waiting(std::span<char> bytes) {
  const int flags = fcntl(STDIN_FILENO, F_GETFL);
  fcntl(STDIN_FILENO, F_SETFL, flags | O_NONBLOCK);
  const ssize_t size = read(STDIN_FILENO, bytes.data(), bytes.size());
  fcntl(STDIN_FILENO, F_SETFL, flags);
  return size;
}

bool line_typed() {
  pollfd keyboard{STDIN_FILENO, POLLIN, 0};
  // A job in the background would be stopped for reading.
  if (tcgetpgrp(STDIN_FILENO) != getpgrp() || poll(&keyboard, 1, 0) != 1) return false;
  std::array<char, 256> line{};
  return read_without_waiting(line) > 0;
}

}  // namespace

void catch_signals() {
  handle(SIGINT, request_stop);
  handle(SIGTERM, request_stop);
  handle(SIGHUP, request_stop);
  handle(SIGUSR1, [](int) { button_flag = 1; });
  handle(SIGUSR2, [](int) {
    stop_flag = 1;
    second_stop_flag = 1;
  });
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
}

bool stop_requested() { return stop_flag != 0; }

bool forget_interrupt() {
  if (stop_flag == SIGINT) {
    stop_flag = 0;
    std::clearerr(stdout);  // It may have cut a write short, which is no failure
  }
  return stop_flag == 0;
}

std::optional<char> read_typed_byte() {
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  pollfd input{STDIN_FILENO, POLLIN, 0};
  char byte = 0;
  ssize_t size = -1;
  while (size < 0 && !stop_requested()) {
    if (ppoll(&input, 1, nullptr, &usual) > 0) size = read_without_waiting({&byte, 1});
    if (size < 0 && errno != EINTR && errno != EAGAIN) break;
  }
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return size == 1 && !stop_requested() ? std::optional(byte) : std::nullopt;
}

void allow_second_stop() { second_stop_allowed = 1; }
bool second_stop_requested() { return second_stop_flag != 0; }

bool button_requested(bool watch_keyboard) {
  if (button_flag == 0) return watch_keyboard && line_typed();
  button_flag = 0;
  return true;
}

ProgressLine::ProgressLine(bool for_program)
    : enabled_(for_program || isatty(STDERR_FILENO) != 0),
      for_program_(for_program),
      next_(std::chrono::steady_clock::now() + (for_program ? 0 : 1) * kInterval) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::fputs(kClearLine, stderr);
}

bool ProgressLine::due() const { return enabled_ && std::chrono::steady_clock::now() >= next_; }

void ProgressLine::show(std::string_view text) {
  next_ = std::chrono::steady_clock::now() + kInterval;
  if (for_program_) return static_cast<void>(std::fputs(fmt::format("{}\n", text).c_str(), stderr));
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    text = text.substr(0, size.ws_col - 1);
  }
  std::fputs(fmt::format("{}{}", kClearLine, text).c_str(), stderr);
  shown_ = true;
}

}  // namespace ibscope::cli
