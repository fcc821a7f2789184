#include <filesystem>
#include <memory>

#include "commands.hpp"
#include "trigger_check.hpp"
#include "trigger_test.hpp"

namespace ibscope::cli {
namespace {

constexpr const char* kTriggerHelp = "A trigger file, or a sequence as for --when";

struct TriggerOptions {
  std::string trigger;
  std::string trace;
  bool json = false;
  bool dot = false;
  bool registers = false;
};

trigger::Program file_or_sequence(const std::string& text) {
  std::error_code too_long;
  const bool looks_like_path =
      text.find_first_of(" =<>&(") == std::string::npos &&
      (text.find('/') != std::string::npos || text.find(".trig") != std::string::npos);
  return looks_like_path || std::filesystem::exists(text, too_long) ? trigger::Program::load(text)
                                                                    : trigger::Program::parse(text);
}

int check(const TriggerOptions& options) {
  if (options.json + options.dot + options.registers > 1)
    throw InputError("give only one of --json, --dot and --registers");
  return check_trigger(file_or_sequence(options.trigger), options.json  ? CheckFormat::kJson
                                                          : options.dot ? CheckFormat::kDot
                                                          : options.registers
                                                              ? CheckFormat::kRegisters
                                                              : CheckFormat::kText);
}

}  // namespace

void add_trigger(Command& root) {
  const auto options = std::make_shared<TriggerOptions>();
  Command command =
      root.subcommand("trigger", "Check or test a trigger, or see why it did or did not fire");
  command.subcommand("check", "Show the resources that it uses, unreachable states and its diagram")
      .required("TRIGGER", "", kTriggerHelp, store(options->trigger))
      .flag("--dot", "Print only the state diagram, for Graphviz", options->dot)
      .flag("--registers", "Print the register writes that load it, for $readmemh",
            options->registers)
      .flag("--json", "Print one JSON object", options->json)
      .runs([options] { return check(*options); });
  command
      .subcommand("explain", "List its steps on a trace, and what came closest if it does not fire")
      .required("TRIGGER", "", kTriggerHelp, store(options->trigger))
      .required("TRACE", "", "pcap, pcapng or ERF, compressed or not", store(options->trace))
      .flag("--json", "Print one JSON object per step, then one with the outcome", options->json)
      .runs([options] {
        return explain_trigger(file_or_sequence(options->trigger), options->trace, options->json);
      });
  add_trigger_test(command);
}

}  // namespace ibscope::cli
