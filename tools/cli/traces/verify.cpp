#include "analysis/verify.hpp"

#include <cstdio>
#include <memory>

#include "analysis/table.hpp"
#include "commands.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "traces/analyses.hpp"
#include "traces/rate_flags.hpp"
#include "traces/source.hpp"

namespace ibscope::cli {
namespace {

using analysis::Check;
using Result = Check::Result;

constexpr std::size_t kFailuresShown = 10;

struct VerifyOptions {
  Source source;
  analysis::Verification verification;
  RateFlags rate;
  std::string junit;
  bool json = false;
};

std::string failure_lines(const Check& check, std::size_t most,
                          std::string (*escape)(std::string_view)) {
  std::string text;
  most = std::min(most, check.failures.size());
  for (const Check::Failure& failure : std::span(check.failures).first(most)) {
    const std::string place = fmt::format("frame{} {}: ", failure.frames.size() > 1 ? "s" : "",
                                          fmt::join(failure.frames, ", "));
    text += fmt::format("    {}{}\n", failure.frames.empty() ? "" : place, escape(failure.message));
  }
  if (check.failure_count > most)
    text += fmt::format("    and {} more\n", check.failure_count - most);
  return text;
}

std::string to_text(const std::vector<Check>& checks) {
  std::string text;
  for (const Check& check : checks) {
    const std::string note =
        !check.why.empty() ? check.why
        : check.failure_count != 0
            ? fmt::format("{} fault{}", check.failure_count, check.failure_count == 1 ? "" : "s")
            : fmt::format("{} checked", check.checked);
    text += fmt::format(
        "{:<8}{:<15} {}\n",
        std::array{"pass", "FAIL", "skipped", "ERROR"}[static_cast<std::size_t>(check.result)],
        printable(check.name), note);
    text += failure_lines(check, kFailuresShown, printable);
  }
  return text;
}

std::string to_junit(std::vector<Check> checks, const std::string& path,
                     const std::string& damage) {
  if (!damage.empty()) checks.push_back({.name = "file", .result = Result::kError, .why = damage});
  const auto count = [&checks](Result result) {
    return std::ranges::count(checks, result, &Check::result);
  };
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" "
      "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
      analysis::xml_text(path), checks.size(), count(Result::kFail), count(Result::kError),
      count(Result::kSkipped));
  for (const Check& check : checks) {
    text += fmt::format(R"(  <testcase classname="ibscope.verify" name="{}">)",
                        analysis::xml_text(check.name));
    if (check.result != Result::kPass) {
      text += fmt::format(
          "<{0} message=\"{1}\">{2}</{0}>",
          check.result == Result::kFail ? "failure" : name_in(Check::kResultNames, check.result),
          analysis::xml_text(check.result == Result::kFail ? check.failures.front().message
                                                           : check.why),
          failure_lines(check, Check::kMostListed, analysis::xml_text));
    }
    text += "</testcase>\n";
  }
  return text + "</testsuite>\n</testsuites>\n";
}

int verify(VerifyOptions& options) {
  if (options.json && trace::names_stdout(options.junit))
    throw InputError("--json and '--junit -' both need stdout");
  options.source.options.link_bits_per_second = options.rate.bits_per_second();
  const auto reader = options.source.open();
  std::optional<trace::OutputFile> junit;
  if (!options.junit.empty()) junit.emplace(options.junit, trace::FileKind::kJunit);

  const analysis::Verdict verdict =
      verify_trace(*reader, options.source.options, options.verification);
  if (junit) {
    junit->write(to_junit(verdict.checks, options.source.path, verdict.outcome.damage));
    junit->commit();
  }
  if (!trace::names_stdout(options.junit))
    std::fputs((options.json ? dump(verdict.json()) + '\n' : to_text(verdict.checks)).c_str(),
               stdout);
  conclude(verdict);
  return verdict.passed() ? kDone : kAnswerIsNo;
}

void add_congestion_rule_flags(Command& command, analysis::CongestionOptions& congestion) {
  static constexpr std::uint64_t kLongestAllowanceNs = 1'000'000'000;
  add_cnp_flag(command.group("The rules about congestion"), congestion);
  command
      .option("--pause-allowance", "TIME",
              "How long a sender may go on after a pause (default: by the rate, 6.35us at 40g)",
              [&congestion](const auto& text) {
                congestion.pause_allowance_ns = parse_time_ns(text);
                if (congestion.pause_allowance_ns > kLongestAllowanceNs)
                  throw InputError("the limit is 1s");
              })
      .repeated(
          "--dscp", "DSCP=PRIORITY,...",
          "The priorities of IP packets, such as 26=3. 'default' takes a DSCP's top three bits",
          [&congestion](const auto& text) { add_dscp_priorities(text, congestion); });
}

}  // namespace

void add_verify(Command& root) {
  const auto options = std::make_shared<VerifyOptions>();
  analysis::Verification& verification = options->verification;
  Command command =
      root.subcommand("verify", "Check a trace against the built-in rules or Lua scripts");
  add_source_flags(command, options->source);
  command
      .repeated("SCRIPT", "", "Lua scripts to run in place of the rules",
                [&verification](const auto& path) {
                  verification.scripts.push_back(analysis::ScriptText::load(path));
                })
      .repeated("--rules", "A,B",
                fmt::format("all, or some of {}", fmt::join(analysis::kRuleNames, ", ")),
                [&verification](const auto& text) { add_rules(text, verification.rules); })
      .flag("--trusted", "Give the scripts files and processes, and no limits",
            verification.trusted)
      .flag("--json", "Print one JSON object", options->json)
      .option("--junit", "FILE", "Write JUnit XML too; - prints it instead", store(options->junit));
  add_congestion_rule_flags(command, options->source.options.congestion);
  command.options(options->rate.options()).runs([options] { return verify(*options); });
}

}  // namespace ibscope::cli
