// The analyzer on the simulated link, and the traces that it makes.

#include "capture/devices.hpp"
#include "ibscope/units.hpp"
#include "shell/call.hpp"
#include "traces/analyses.hpp"
#include "traces/listing.hpp"

namespace ibscope::cli::shell {
namespace {

Json arm_analyzer(Arguments& given) {
  capture::RecordOptions recording;
  recording.device = lower_case(given.text("device"));
  if (!capture::is_simulated(recording.device))
    Arguments::refuse("device", "only sim and model are on this link");
  for (const char* name :
       {"when", "trigger", "drop", "mode", "buffer", "position", "segments", "count", "waves"}) {
    if (given.has(name)) recording.set(name, given.text(name));
  }
  recording.settings.codes = given.flag("codes");
  recording.output = given.text_or_empty("output");
  given.context.arm(recording);
  return {};
}

Json stop_analyzer(Arguments& given) {
  if (given.context.is_armed()) given.context.settle();
  return given.context.stop_analyzer();
}

// The trace that the call names, or else the latest. Ctrl-C ends its analysis.
capture::Source trace_of(const Arguments& given) {
  const std::string path = given.has("trace") ? given.text("trace") : given.context.trace_path;
  if (path.empty())
    throw rdma::Failure(rdma::kInvalidState, "there is no trace before analyzer_stop()");
  const auto goes_on = [&cluster = given.context.cluster] {
    cluster.check_for_stop();
    return true;
  };
  return {
      .path = path,
      .card = given.has("card") ? std::optional(parse_number(given.text("card"))) : std::nullopt,
      .options = {.goes_on = goes_on}};
}

Json decode_trace(Arguments& given) {
  static constexpr std::size_t kMostRows = 100'000;
  Selection selection;
  selection.source = trace_of(given);
  selection.level = given.choice<analysis::Level>("level", analysis::kLevelNames);
  if (given.has("where")) selection.where_text = given.text("where");
  if (given.has("fields"))
    selection.columns = columns_named(given.text("fields"), selection.source.description());
  selection.settle();
  Json rows = Json::array();
  conclude(write_listing(selection, Style::kJson, [&rows](std::string_view row) {
    if (rows.size() == kMostRows) {
      throw rdma::Failure(
          rdma::kNoResources,
          fmt::format("there are over {} rows; narrow them with 'where'", kMostRows));
    }
    rows.push_back(Json::parse(row));
  }));
  return rows;
}

Json report_on_trace(Arguments& given) {
  capture::Source source = trace_of(given);
  const analysis::ReportType& type = report_named(given.text("report"));
  analysis::Outcome outcome;
  Json result = type.make({})->make(*source.open(), source.options, outcome);
  conclude(outcome);
  return result;
}

Json check_trace(Arguments& given) {
  capture::Source source = trace_of(given);
  analysis::Verification verification;
  if (given.has("script"))
    verification.scripts.push_back(analysis::ScriptText::load(given.text("script")));
  if (given.has("rules")) add_rules(given.text("rules"), verification.rules);
  const analysis::Verdict verdict = verify_trace(*source.open(), source.options, verification);
  conclude(verdict);
  return verdict.json();
}

std::vector<Call> analyzer_calls() {
  constexpr std::string_view kAsRecord = "As for `ibscope record`";
  const Parameter trace{"trace", "", "The trace to read. Default: the latest recording"};
  const Parameter card{"card", "", "Of a trace from several cards, the one to take"};
  return {
      {"analyzer_arm",
       "Starts to record the simulated link, or the tapped port if a pod is open",
       {{"when", "", kAsRecord},
        {"output", "", "The trace to write. Default: a file that lasts as long as the shell"},
        {"trigger", "", kAsRecord},
        {"drop", "", kAsRecord},
        {"mode", "", kAsRecord},
        {"buffer", "", kAsRecord},
        {"position", "", kAsRecord},
        {"segments", "", kAsRecord},
        {"count", "", kAsRecord},
        {"waves", "", kAsRecord},
        {"codes", "false", kAsRecord},
        {"device", "sim", "sim (the RTL) or model"}},
       arm_analyzer},
      {"analyzer_stop",
       "Lets the link fall quiet, and saves the trace. Returns its `path` and the summary of "
       "`record "
       "--json`",
       {},
       stop_analyzer},
      {"trace_decode",
       "Returns the rows of `decode --json`",
       {{"where", "", "An expression that selects the rows. Default: all"},
        {"level", "packet", "packet, transport, mad, sa, srp or scsi"},
        {"fields", "", "Only these fields, such as \"bth.psn,dir\""},
        trace,
        card},
       decode_trace},
      {"trace_report",
       "Returns `report --json`",
       {{"report", "errors", "Any report of `ibscope report`"}, trace, card},
       report_on_trace},
      {"trace_verify",
       "Returns `verify --json`, with `passed`",
       {{"script", "", "A Lua file to run in place of the rules"},
        {"rules", "", "Only these rules, such as \"crc,length\""},
        trace,
        card},
       check_trace},
  };
}

}  // namespace

std::vector<Topic> analyzer_topics() { return {{"The analyzer", analyzer_calls()}}; }

}  // namespace ibscope::cli::shell
