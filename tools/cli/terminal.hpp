#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace ibscope::cli {

// From now on, Ctrl-C, SIGTERM and SIGHUP ask for a stop, and another Ctrl-C two seconds later
// ends the program. SIGUSR1 presses the button. A closed pipe or a full quota is a write error.
void catch_signals();
bool stop_requested();
// For a prompt, where Ctrl-C ends only one command. False if another signal asked for the stop.
bool forget_interrupt();
// Waits for a byte of standard input. Nothing at its end, or if a stop is requested first.
std::optional<char> read_typed_byte();
// With this, the later Ctrl-C asks for a second stop, and only one after that ends the program.
// SIGUSR2 asks for both at once.
void allow_second_stop();
bool second_stop_requested();
// True once for each SIGUSR1, and for each line typed if `watch_keyboard` and stdin is a terminal.
bool button_requested(bool watch_keyboard);

// One line on stderr that rewrites itself, if stderr is a terminal.
class ProgressLine {
 public:
  // A program gets whole lines, whatever stderr is.
  explicit ProgressLine(bool for_program = false);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Whether it is time for show().
  [[nodiscard]] bool due() const;
  void show(std::string_view text);

 private:
  bool enabled_;
  bool for_program_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace ibscope::cli
