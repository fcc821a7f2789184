#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "ibscope/descriptor.hpp"

namespace ibscope::cli {

// This program, run once more with other arguments, so that a device cannot take the viewer down.
class Child {
 public:
  Child(std::vector<std::string> arguments, const std::string& folder);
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

 private:
  pid_t id_ = 0;
  Descriptor output_;
};

}  // namespace ibscope::cli
