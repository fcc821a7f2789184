#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "json.hpp"
#include "traffic/channel.hpp"

namespace ibscope::cli {

// A function that runs in a forked copy of this process, with a channel to it.
//
// Only two things need that. SystemC runs one simulation at a time in a process, so a simulated
// bus and the analyzer that records it cannot share one. And a script may block, exit or print.
//
// Fork only while the process has no other thread of ours. The child has no input, its output goes
// to stderr, and it keeps none of the parent's other files.
class Process {
 public:
  // The function gives the exit status. What it throws, the channel's receive() throws here.
  explicit Process(const std::function<int(sim::Channel& parent)>& function);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // A child that still runs is ended with SIGTERM, and waited for.
  ~Process();

  [[nodiscard]] sim::Channel& channel() { return channel_; }
  // Waits for the next kResult. Throws IoError if the child ends first, or the channel gives up.
  Json result();
  // Closes the channel, and gives the exit status once the child has ended.
  int wait();

 private:
  pid_t id_ = 0;  // Until it has been waited for
  int status_ = 0;
  sim::Channel channel_{Descriptor()};
};

// If the work throws, this sends the error, for receive() to throw at the other end.
void passing_errors_to(sim::Channel& channel, const std::function<void()>& work);

// For a child whose work is useless without its parent: it gets SIGTERM if that dies.
void end_with_parent();

// Unlike JSON text, these keep strings that are not UTF-8.
void send_json(sim::Channel& channel, sim::MessageType type, const Json& value);
// Passes over messages of other types. Gives nothing where receive() does.
std::optional<Json> receive_json(sim::Channel& channel, sim::MessageType type);

}  // namespace ibscope::cli
