#include "commands.hpp"
#include "ibscope/units.hpp"
#include "link_flags.hpp"
#include "shell/help.hpp"
#include "shell/interpreter.hpp"
#include "shell/script_run.hpp"

namespace ibscope::cli {
namespace {

struct ShellOptions : shell::Options {
  std::vector<std::string> words;  // The script and its arguments
  std::string model_flag;
  bool prints_reference = false;
};

int run_shell(const ShellOptions& options) {
  if (options.prints_reference) {
    std::fputs(shell::reference().c_str(), stdout);
    return kDone;
  }
  if (options.backend != shell::BackendName::kModel && !options.model_flag.empty())
    throw InputError(options.model_flag + " is for --backend model");
  if (options.speed.gbps != 0)
    throw InputError("--rate: the shell's link is InfiniBand, at sdr, ddr or qdr");
  return shell::run(options, options.words,
                    options.words.empty() ? "" : shell::read_script(options.words[0]));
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
      .footer(
          "The status is 0 if the script passes, 1 if it fails, and 2 if it does not compile.\n"
          "For a cluster, start it with mpirun.")
      .runs([options] { return run_shell(*options); });
}

}  // namespace ibscope::cli
