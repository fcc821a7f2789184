#include "shell/script_run.hpp"

#include <filesystem>

#include "command_line.hpp"
#include "front_end.hpp"
#include "shell/context.hpp"
#include "shell/interpreter.hpp"
#include "shell/prompt.hpp"
#include "terminal.hpp"

namespace ibscope::cli {
namespace shell {
namespace {

// Lua's finalizers run at its end, while the calls still work.
bool interpret(Context& context, const std::vector<std::string>& words, const std::string& script) {
  Interpreter interpreter(context, words);
  return words.empty() ? run_prompt(context, interpreter)
                       : interpreter.run_script(words[0], script);
}

int leave(Context& context, int status) {
  rdma::Cluster& cluster = context.cluster;
  if (context.options.recorder != nullptr && context.bus() == nullptr) {
    const std::string_view model = sim::front_end(context.options.recorded).script_model;
    if (!model.empty()) report(fmt::format("the script opened no {0}; {0}_open() does", model));
  }
  context.finish(status == kDone);
  if (status != kDone) {
    if (cluster.size() > 1) report(cluster.name_of(cluster.rank()) + " has failed");
    return status;
  }
  // The others may still need this rank's adapter.
  context.backend->gather("", true);
  cluster.finish();
  return kDone;
}

std::function<int(sim::Channel&)> script_process(const std::string& path,
                                                 std::vector<std::string> words,
                                                 const sim::Setup& setup, hw::Protocol protocol) {
  const std::string script = read_script(path);
  if (!std::filesystem::is_regular_file(path))
    throw InputError(fmt::format("--script: {} is no regular file", in_quotes(path)));
  words.insert(words.begin(), path);
  return [=, &setup](sim::Channel& recorder) -> int {
    end_with_parent();
    if (!recorder.receive()) return kDone;
    const Options options{.speed = setup.link.speed,
                          .seed = setup.bench.seed,
                          .recorder = &recorder,
                          .recorded = protocol};
    return run(options, words, script);
  };
}

}  // namespace

int run(const Options& options, const std::vector<std::string>& words, const std::string& script) {
  catch_signals();
  Context context(options);
  if (words.empty() && context.cluster.size() > 1)
    throw InputError("under mpirun, the shell needs a script");
  const bool has_passed = interpret(context, words, script);
  if (context.recorder_has_left()) {
    report("the recording ended before the script did");
    context.finish(false);
    return kDone;
  }
  const int status =
      std::exchange(context.exit_status, {}).value_or(has_passed ? kDone : kAnswerIsNo);
  try {
    return leave(context, status);
  } catch (const rdma::Failure& failure) {
    report(fmt::format("at the end: {} ({})", failure.what(), failure.status));
    return kAnswerIsNo;
  }
}

}  // namespace shell

ScriptRun::ScriptRun(const std::string& path, const std::vector<std::string>& arguments,
                     const sim::Setup& setup, hw::Protocol protocol)
    : shell_(shell::script_process(path, arguments, setup, protocol)) {
  channel().gives_up = stop_requested;
}

// After a stop, the script may be blocked, and the Process ends it.
int ScriptRun::finish() { return stop_requested() ? kDone : shell_.wait(); }

}  // namespace ibscope::cli
