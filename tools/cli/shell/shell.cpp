#include "commands.hpp"
#include "ibscope/units.hpp"
#include "link_flags.hpp"
#include "shell/help.hpp"
#include "shell/prompt.hpp"
#include "terminal.hpp"

namespace ibscope::cli {
namespace {

struct ShellOptions : shell::Options {
  std::vector<std::string> words;  // The script and its arguments
  std::string model_flag;
  bool prints_reference = false;
};

// Lua's finalizers run at its end, while the calls still work.
bool interpret(shell::Context& context, const std::vector<std::string>& words,
               const std::string& script) {
  shell::Interpreter interpreter(context, words);
  return words.empty() ? run_prompt(context, interpreter)
                       : interpreter.run_script(words[0], script);
}

int leave(shell::Context& context, int status) {
  rdma::Cluster& cluster = context.cluster;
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

int run_shell(const ShellOptions& options) {
  if (options.prints_reference) {
    std::fputs(shell::reference().c_str(), stdout);
    return kDone;
  }
  if (options.backend != shell::BackendName::kModel && !options.model_flag.empty())
    throw InputError(options.model_flag + " is for --backend model");
  const bool has_script = !options.words.empty();
  const std::string script = has_script ? shell::read_script(options.words[0]) : "";
  catch_signals();
  shell::Context context(options);
  if (!has_script && context.cluster.size() > 1)
    throw InputError("under mpirun, the shell needs a script");
  const bool has_passed = interpret(context, options.words, script);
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

}  // namespace

void add_shell(Command& root) {
  const auto options = std::make_shared<ShellOptions>();
  Command command =
      root.subcommand("shell", "Type RDMA calls in Lua, inject faults and run load tests");
  command
      .option("--backend", "NAME", "model, the simulated link (default); verbs; or dat",
              [options](const auto& text) {
                options->backend =
                    static_cast<shell::BackendName>(parse_choice(text, shell::kBackendNames));
              })
      .option("--seed", "N", "Draws PSNs, keys, faults and math.random (default 1)",
              [options](const auto& text) { options->seed = parse_number(text); })
      .option("--rank-timeout", "TIME", "How long a rank waits for another (default 60s)",
              [options](const auto& text) {
                options->rank_timeout_ns =
                    std::min<std::uint64_t>(parse_time_ns(text), INT64_MAX / 2);
              })
      .flag("--reference", "Print all calls as Markdown", options->prints_reference);
  Command model = command.noting(options->model_flag);
  add_speed_flags(model, options->speed);
  command
      .rest("SCRIPT", "A Lua file and its arguments. Without one, there is a prompt",
            options->words, false)
      .group("")
      .flag("--to-recorder", "", options->to_recorder)
      .flag("--of-pod", "", options->records_pod)
      .footer(
          "The status is 0 if the script passes, 1 if it fails, and 2 if it does not compile.\n"
          "For a cluster, start it with mpirun.")
      .runs([options] { return run_shell(*options); });
}

}  // namespace ibscope::cli
