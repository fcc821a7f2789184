#pragma once

#include <string>
#include <vector>

#include "bench/setup.hpp"
#include "process.hpp"

namespace ibscope::cli {
namespace shell {

struct Options;

// `words` are the script's path and its arguments, and `script` is its text. Without words, there
// is a prompt. Gives the exit status.
int run(const Options& options, const std::vector<std::string>& words, const std::string& script);

}  // namespace shell

// For `record --script`: a shell in another process runs the script, and sends its traffic here.
class ScriptRun {
 public:
  // Throws InputError if the script cannot be read or compiled. It starts to run once the recorder
  // is ready.
  ScriptRun(const std::string& path, const std::vector<std::string>& arguments,
            const sim::Setup& setup, hw::Protocol protocol);

  [[nodiscard]] sim::Channel& channel() { return shell_.channel(); }
  // Gives the script's status. A script that has more to send is stopped, which is no failure.
  int finish();

 private:
  Process shell_;
};

}  // namespace ibscope::cli
