#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "ibscope/descriptor.hpp"

namespace ibscope::cli {

// This program, run once more with other arguments, so that neither can take the other down.
class Child {
 public:
  static constexpr int kSocket = 3;
  struct Options {
    bool has_socket = false;     // The child gets one end as kSocket
    bool shares_stderr = false;  // Its output goes there, and not to read_lines()
    bool has_own_group = false;  // The terminal's Ctrl-C does not reach it
  };

  Child(std::vector<std::string> arguments, const std::string& folder)
      : Child(std::move(arguments), folder, Options()) {}
  Child(std::vector<std::string> arguments, const std::string& folder, Options options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Gives each line of its stdout and stderr until it ends.
  void read_lines(const std::function<void(const std::string&)>& take) const;
  // Only before wait(), so that the number is still its own.
  void signal(int number) const;
  int wait();

  // Gives what it prints. Throws InputError with that if it fails.
  static std::string run(std::vector<std::string> arguments, const std::string& folder);

  Descriptor socket;

 private:
  pid_t id_ = 0;
  Descriptor output_;
};

}  // namespace ibscope::cli
