#include <cstdio>
#include <filesystem>
#include <memory>

#include "analysis/cards.hpp"
#include "capture/descriptions.hpp"
#include "capture/setup_options.hpp"
#include "commands.hpp"
#include "ibscope/units.hpp"
#include "probe/probe_file.hpp"
#include "trigger_check.hpp"
#include "trigger_explain.hpp"
#include "trigger_test.hpp"

namespace ibscope::cli {
namespace {

constexpr const char* kTriggerHelp = "A trigger file, or a sequence as for --when";

struct TriggerOptions {
  std::string trigger;
  std::string trace;
  std::optional<std::uint64_t> card;
  bool json = false;
  bool dot = false;
  bool registers = false;
  sim::Setup setup;
  bool is_for_small_form = false;
};

trigger::Program file_or_sequence(const std::string& text,
                                  const protocol::Description* description) {
  std::error_code too_long;
  const bool looks_like_path =
      text.find_first_of(" =<>&(") == std::string::npos &&
      (text.find('/') != std::string::npos || text.find(".trig") != std::string::npos);
  return looks_like_path || std::filesystem::exists(text, too_long)
             ? trigger::Program::load(text, description)
             : trigger::Program::parse(text, "trigger", description);
}

const protocol::Description* description_of(const sim::Setup& setup) {
  if (!setup.replay.empty()) return capture::description_in_replay(setup);
  if (setup.signals.empty()) return nullptr;
  if (setup.signals.probe.empty()) throw InputError("--signals needs its waveform, as --replay");
  probe::ProbeFile file = probe::ProbeFile::load(setup.signals);
  file.assume_widths();
  report(
      "without --replay, each signal counts as 32 bits wide, so the resources may differ, and keys "
      "may not seem to fit");
  return &file.describe(file.layout());
}

int check(const TriggerOptions& options) {
  if (options.json + options.dot + options.registers > 1)
    throw InputError("give only one of --json, --dot and --registers");
  if (options.registers && options.setup.replay.empty() && !options.setup.signals.empty())
    throw InputError("--registers depend on the signals' widths, so they need --replay");
  const protocol::Description* const description = description_of(options.setup);
  trigger::Capacity capacity = capture::capacity_for(description);
  if (options.is_for_small_form) capacity = probe::small_capacity(capacity.protocol);
  const CheckFormat format = options.json        ? CheckFormat::kJson
                             : options.dot       ? CheckFormat::kDot
                             : options.registers ? CheckFormat::kRegisters
                                                 : CheckFormat::kText;
  return check_trigger(file_or_sequence(options.trigger, description), capacity, format);
}

int explain(const TriggerOptions& options) {
  trace::Reader reader(options.trace);
  if (options.card) reader.choose_card(*options.card);
  analysis::require_one_card(reader);
  const auto print = [](const std::string& line) { std::puts(line.c_str()); };
  ExplainOptions how{.take_text = print,
                     .goes_on = [] { return std::ferror(stdout) == 0; },
                     .survey = [&options] { return trace::survey(options.trace); }};
  if (options.json) how.take_json = [print](const Json& step) { print(dump(step)); };
  const Explanation explanation =
      explain_trigger(file_or_sequence(options.trigger, reader.description()), reader, how);
  for (const std::string& notice : explanation.notices) report(notice);
  std::ranges::for_each(options.json ? std::vector{dump(explanation.outcome)} : explanation.lines,
                        print);
  return explanation.fired ? kDone : kAnswerIsNo;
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
      .group("With fields of your own")
      .option("--probe", "FILE.toml", "The probe that names them",
              store(options->setup.signals.probe))
      .option("--replay", "FILE", "A trace that has them, or the waveform that has their widths",
              store(options->setup.replay))
      .option("--signals", "FILE", "As for 'ibscope record'", store(options->setup.signals.file))
      .options(capture::probe_options(options->setup.signals))
      .flag("--small", "Check it against a probe's small form", options->is_for_small_form)
      .runs([options] { return check(*options); });
  command
      .subcommand("explain", "List its steps on a trace, and what came closest if it does not fire")
      .required("TRIGGER", "", kTriggerHelp, store(options->trigger))
      .required("TRACE", "", "pcap, pcapng or ERF, compressed or not", store(options->trace))
      .option("--card", "N", "Of a trace from several cards, the one whose link to take",
              [options](const auto& text) { options->card = parse_number(text); })
      .flag("--json", "Print one JSON object per step, then one with the outcome", options->json)
      .runs([options] { return explain(*options); });
  add_trigger_test(command);
}

}  // namespace ibscope::cli
