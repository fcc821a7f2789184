#include "capture/case_report.hpp"

#include <span>

#include "analysis/table.hpp"

namespace ibscope::capture {
namespace {

using CaseVerdict = CaseResult::Verdict;

std::string unreached_lines(const TriggerCoverage& coverage) {
  std::string text;
  for (const std::string& state : coverage.unreached_states())
    text += fmt::format("    state {}\n", state);
  for (const auto& parts : {coverage.unreached_branches(), coverage.unreached_timeouts()}) {
    for (const auto& part : parts) text += fmt::format("    {}: {}\n", part.state, part.text);
  }
  return text;
}

analysis::Json unreached_json(const std::vector<TriggerCoverage::Unreached>& parts) {
  auto list = analysis::Json::array();
  for (const auto& part : parts) list.push_back({{"state", part.state}, {"text", part.text}});
  return list;
}

analysis::Json case_json(const CaseResult& result) {
  using analysis::Json;
  const std::optional<Firing>& firing = result.firing;
  return {{"file", result.of->file},
          {"line", result.of->line},
          {"name", result.of->name},
          {"trigger", result.of->trigger->name},
          {"device", result.device},
          {"expected", describe(result.of->expected)},
          {"result", CaseResult::kVerdictNames[static_cast<std::size_t>(result.verdict)]},
          {"message", result.message},
          {"fired", firing.has_value()},
          {"frame", firing && firing->frame ? Json(*firing->frame) : Json()},
          {"time_ns", firing ? Json(firing->time_ns) : Json()}};
}

// The results are those of one case file.
std::string junit_suite(std::span<const CaseResult> results) {
  const auto count = [&](CaseVerdict verdict) {
    return std::ranges::count(results, verdict, &CaseResult::verdict);
  };
  const std::string file = analysis::xml_text(results.front().of->file);
  std::string text = fmt::format(
      "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n", file,
      results.size(), count(CaseVerdict::kFail), count(CaseVerdict::kError),
      count(CaseVerdict::kSkipped));
  for (const CaseResult& result : results) {
    text += fmt::format(
        R"(  <testcase classname="{0}" name="{1} [{2}]" file="{0}" line="{3}" time="{4:.3f}">)",
        file, analysis::xml_text(result.of->name), result.device, result.of->line, result.seconds);
    if (result.verdict != CaseVerdict::kPass) {
      text += fmt::format("<{} message=\"{}\"/>",
                          result.verdict == CaseVerdict::kFail    ? "failure"
                          : result.verdict == CaseVerdict::kError ? "error"
                                                                  : "skipped",
                          analysis::xml_text(one_line(result.message)));
    }
    text += "</testcase>\n";
  }
  return text + "</testsuite>\n";
}

}  // namespace

std::string CaseReport::text_of(const CaseResult& result) {
  constexpr std::array kWords{"pass", "FAIL", "skipped", "ERROR"};
  return fmt::format("{:<8}{:<6}{}:{}: {}\n{}", kWords[static_cast<std::size_t>(result.verdict)],
                     result.device, printable(result.of->file), result.of->line,
                     printable(result.of->name),
                     result.message.empty() ? "" : fmt::format("    {}\n", result.message));
}

std::size_t CaseReport::count(CaseVerdict verdict) const {
  return std::ranges::count(results, verdict, &CaseResult::verdict);
}

std::string CaseReport::conclusion() const {
  std::string text;
  for (const TriggerCoverage& one : coverage) {
    if (const std::string lines = unreached_lines(one); !lines.empty())
      text += fmt::format("\nNo case reached these parts of '{}':\n{}",
                          one_line(one.trigger().name), lines);
  }
  if (text.empty() && !coverage.empty())
    text = "\nThe cases reached every state, branch and time-out.\n";
  text +=
      fmt::format("\n{} passed, {} failed", count(CaseVerdict::kPass), count(CaseVerdict::kFail));
  if (const std::size_t errors = count(CaseVerdict::kError))
    text += fmt::format(", {} could not run", errors);
  if (const std::size_t skipped = count(CaseVerdict::kSkipped))
    text += fmt::format(", {} skipped", skipped);
  return text + "\n";
}

analysis::Json CaseReport::json() const {
  auto cases = analysis::Json::array();
  for (const CaseResult& result : results) cases.push_back(case_json(result));
  auto unreached = analysis::Json::array();
  for (const TriggerCoverage& one : coverage) {
    unreached.push_back({{"trigger", one.trigger().name},
                         {"states", one.unreached_states()},
                         {"branches", unreached_json(one.unreached_branches())},
                         {"timeouts", unreached_json(one.unreached_timeouts())}});
  }
  return {{"passed", count(CaseVerdict::kFail) + count(CaseVerdict::kError) == 0},
          {"cases", cases},
          {"unreached", unreached}};
}

std::string CaseReport::junit() const {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (auto first = results.begin(); first != results.end();) {
    const auto end = std::find_if(first, results.end(), [&](const CaseResult& result) {
      return result.of->file != first->of->file;
    });
    text += junit_suite({first, end});
    first = end;
  }
  return text + "</testsuites>\n";
}

}  // namespace ibscope::capture
