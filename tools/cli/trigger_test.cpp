#include "trigger_test.hpp"

#include <cstdio>
#include <map>
#include <memory>

#include "capture/case_report.hpp"
#include "generate.hpp"
#include "ibscope/trace/output_file.hpp"
#include "shell/script_run.hpp"
#include "temporary_folder.hpp"
#include "terminal.hpp"

namespace ibscope::cli {
namespace {

struct TriggerTestOptions {
  std::vector<std::string> paths;
  std::vector<std::string> devices{"model", "sim"};
  std::string junit;
  bool json = false;
};

class CommandCaseHost final : public capture::CaseHost {
 public:
  std::string generate(const capture::CaseTraffic& traffic) override {
    if (const auto made = traces_.find(traffic.words); made != traces_.end()) return made->second;
    const std::string path = folder_.new_path(".pcapng");
    try {
      generate_trace(traffic.words, path);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: generate: {}", traffic.place, error.what()));
    }
    poll();
    return traces_[traffic.words] = path;
  }

  // A trace cannot stand in for the script, since it does not replay training or bad codes.
  void run_script(const capture::CaseTraffic& traffic, capture::RecordOptions options,
                  const std::function<void(const capture::RecordOptions&)>& record) override {
    std::optional<ScriptRun> script;
    options.connect = [&](hw::Protocol protocol) {
      return &script.emplace(traffic.path, traffic.words, options.setup, protocol).channel();
    };
    record(options);
    poll();
    if (const int status = script->finish(); status != kDone) {
      throw InputError(fmt::format("{}: {} failed with status {}", traffic.place,
                                   printable(traffic.path), status));
    }
  }

  void poll() override {
    if (stop_requested()) throw IoError("interrupted");
  }

 private:
  TemporaryFolder folder_;
  std::map<std::vector<std::string>, std::string> traces_;  // By the flags that made them
};

int test_triggers(const TriggerTestOptions& options) {
  using Verdict = capture::CaseResult::Verdict;
  if (options.paths.empty())
    throw InputError("PATH is required; see 'ibscope trigger test --help'");
  const bool junit_has_stdout = trace::names_stdout(options.junit);
  if (options.json && junit_has_stdout) throw InputError("--json and '--junit -' both need stdout");
  const std::vector<capture::TriggerCase> cases = capture::load_trigger_cases(options.paths);
  catch_signals();
  std::optional<trace::OutputFile> junit;
  if (!options.junit.empty()) junit.emplace(options.junit, trace::FileKind::kJunit);
  const auto print = [&](const std::string& text) {
    if (options.json || junit_has_stdout) return;
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  };

  CommandCaseHost host;
  capture::CaseRunner runner(host);
  std::vector<capture::CaseResult> results;
  for (const capture::TriggerCase& one : cases) {
    // A case for one device is skipped only if it does not run at all.
    const bool has_own_device = std::ranges::count(options.devices, one.device) != 0;
    for (const std::string& device : has_own_device ? std::vector{one.device} : options.devices)
      print(capture::CaseReport::text_of(results.emplace_back(runner.run(one, device))));
  }

  const capture::CaseReport outcome{results, runner.coverage()};
  print(outcome.conclusion());
  if (options.json) std::puts(dump(outcome.json()).c_str());
  if (junit) {
    junit->write(outcome.junit());
    junit->commit();
  }
  const auto broken = std::ranges::find(results, Verdict::kError, &capture::CaseResult::verdict);
  if (broken != results.end()) {
    throw InputError(fmt::format("{}:{}: the case could not run: {}", printable(broken->of->file),
                                 broken->of->line, broken->message));
  }
  return outcome.count(Verdict::kFail) == 0 ? kDone : kAnswerIsNo;
}

}  // namespace

void add_trigger_test(Command& trigger) {
  const auto options = std::make_shared<TriggerTestOptions>();
  trigger.subcommand("test", "Run cases that say where a trigger must fire, and where it must not")
      .repeated("PATH", "", "Case files, or folders to search for *.cases.toml",
                [options](const auto& path) { options->paths.push_back(path); })
      .option("--device", "DEVICE", "model, sim or both (default both)",
              [options](const auto& text) {
                constexpr std::array<std::string_view, 3> kNames{"model", "sim", "both"};
                const std::string_view name = kNames[parse_choice(text, kNames)];
                if (name != "both") options->devices = {std::string(name)};
              })
      .option("--junit", "FILE", "Write JUnit XML too; - prints it instead", store(options->junit))
      .flag("--json", "Print one JSON object", options->json)
      .footer("The status is 1 if a case fails, and 2 if one cannot be read or run.")
      .runs([options] { return test_triggers(*options); });
}

}  // namespace ibscope::cli
