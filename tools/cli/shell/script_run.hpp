#pragma once

#include <string>

#include "bench/setup.hpp"
#include "child.hpp"

namespace ibscope::cli {

// A shell that runs a script on the model, and sends the link's packets here.
class ScriptRun {
 public:
  // Throws InputError if the script cannot be read or compiled.
  ScriptRun(const std::string& path, const sim::Setup& setup, hw::Protocol protocol);

  [[nodiscard]] int socket() const { return shell_.socket.get(); }
  // A script that has much more to send is stopped, which is no failure.
  int finish();

 private:
  Child shell_;
};

}  // namespace ibscope::cli
