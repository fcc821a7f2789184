#include "shell/script_run.hpp"

#include <csignal>
#include <filesystem>

#include "link_flags.hpp"
#include "shell/interpreter.hpp"
#include "terminal.hpp"

namespace ibscope::cli {
namespace {

std::vector<std::string> shell_arguments(const std::string& path, const sim::Setup& setup,
                                         hw::Protocol protocol) {
  shell::read_script(path);
  if (!std::filesystem::is_regular_file(path))
    throw InputError(fmt::format("--script: {} is no regular file", in_quotes(path)));
  auto words = speed_flags(setup.link.speed);
  words.insert(words.begin(),
               {"shell", "--to-recorder", fmt::format("--seed={}", setup.bench.seed)});
  if (protocol == hw::Protocol::kUalink) words.emplace_back("--of-pod");
  words.insert(words.end(), {"--", path});
  return words;
}

}  // namespace

ScriptRun::ScriptRun(const std::string& path, const sim::Setup& setup, hw::Protocol protocol)
    : shell_(shell_arguments(path, setup, protocol), ".",
             {.has_socket = true, .shares_stderr = true}) {}

int ScriptRun::finish() {
  shell_.socket = Descriptor();
  if (stop_requested()) shell_.signal(SIGTERM);
  const int status = shell_.wait();
  return stop_requested() ? kDone : status;
}

}  // namespace ibscope::cli
