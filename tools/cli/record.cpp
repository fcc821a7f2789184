#include "record.hpp"

#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <stop_token>

#include "capture/record.hpp"
#include "capture/record_config.hpp"
#include "commands.hpp"
#include "ibscope/trace/output_file.hpp"
#include "shell/script_run.hpp"
#include "terminal.hpp"

namespace ibscope::cli {
namespace {

// Shows a recording's progress, and turns signals and keys into its controls.
class RecordTerminal final : public NoticePrinter {
 public:
  explicit RecordTerminal(const RecordCommand& command)
      : command_(command), line_(command.progress) {}

  // Until now nothing is at stake, so Ctrl-C may simply end the program.
  void opened(bool uploads, bool waits) override {
    catch_signals();
    if (uploads) allow_second_stop();
    watches_keyboard_ = waits && command_.options.setup.replay != "-";
  }

  void poll() override {
    if (button_requested(watches_keyboard_)) controls_.press_button = true;
    if (stop_requested()) stop_.request_stop();
    if (second_stop_requested()) controls_.abort_upload = true;
  }

  [[nodiscard]] bool wants_progress() const override { return line_.due(); }
  void progress(const capture::Progress& now) override {
    line_.show(command_.progress ? analysis::dump(now.json()) : now.text());
  }

  capture::RecordResult record(const capture::RecordOptions& options) {
    return capture::record(options, *this, controls_);
  }

 private:
  const RecordCommand& command_;
  ProgressLine line_;
  std::stop_source stop_;
  capture::Controls controls_{stop_.get_token()};
  bool watches_keyboard_ = false;
};

}  // namespace

int run_record(const RecordCommand& command) {
  capture::RecordOptions options = command.options;
  if (!command.config.empty()) capture::load_config(command.config, options);
  if (!command.save_config.empty()) capture::save_config(command.save_config, options);
  if (options.output.empty()) {
    if (command.save_config.empty())
      throw InputError("--output is required; see 'ibscope record --help'");
    return kDone;
  }
  const bool uses_stdout = trace::names_stdout(options.output);
  if (command.json && uses_stdout) throw InputError("--json and '-o -' both need stdout");
  if (options.script.empty() && !command.script_arguments.empty())
    throw InputError("--script-arg is for --script");
  std::optional<ScriptRun> script;
  if (!options.script.empty()) {
    options.connect = [&](hw::Protocol protocol) {
      return &script.emplace(options.script, command.script_arguments, options.setup, protocol)
                  .channel();
    };
  }

  const capture::RecordResult result = RecordTerminal(command).record(options);

  const bool script_failed = script && script->finish() != kDone;
  const std::string text = command.json ? analysis::dump(result.summary) + "\n" : result.text;
  std::fputs(text.c_str(), uses_stdout ? stderr : stdout);
  for (const std::string& notice : result.notices) report(notice);
  if (result.late_failure) std::rethrow_exception(result.late_failure);
  if (script_failed) {
    report(fmt::format("{} failed; what it sent is recorded", printable(options.script)));
  } else if (result.missed_trigger) {
    report(capture::RecordResult::kMissedTrigger);
  }
  return script_failed || result.missed_trigger ? kAnswerIsNo : kDone;
}

void add_record(Command& root) {
  const auto given = std::make_shared<RecordCommand>();
  root.subcommand("record", "Record a link into a trace that Wireshark opens")
      .option("-o,--output", "OUT.pcapng", "The trace to write", store(given->options.output))
      .option("--config", "FILE", "Take options from this file, or from a trace",
              store(given->config))
      .option("--save-config", "FILE", "Save the options; without -o, do only that",
              store(given->save_config))
      .options(record_options(given->options))
      .group("Simulated link")
      .repeated("--script-arg", "TEXT", "An argument for the script, which finds it in 'arg'",
                [given](const auto& text) { given->script_arguments.push_back(text); })
      .group("Options")
      .flag("--json", "Print the summary as JSON", given->json)
      .flag("--progress", "Print the progress on stderr as lines of JSON", given->progress)
      .footer(
          "A value for the lanes holds for both directions, or is given twice as DIR0/DIR1.\n"
          "Enter or SIGUSR1 presses the trigger button. Ctrl-C stops, and saves what was "
          "recorded.\n"
          "During an upload, it or SIGUSR2 saves the part that has arrived.")
      .runs([given] { return run_record(*given); });
}

}  // namespace ibscope::cli
