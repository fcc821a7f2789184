#include "analysis/reports/report.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "analysis/cards.hpp"
#include "analysis/congestion/report.hpp"
#include "analysis/reports/text.hpp"
#include "commands.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/trace/parts.hpp"
#include "ibscope/units.hpp"
#include "traces/chart.hpp"
#include "traces/rate_flags.hpp"
#include "traces/source.hpp"

namespace ibscope::cli {
namespace {

// Of the reports that have a series over time.
std::vector<Chart> charts_of(std::string_view report) {
  const auto time = [](double ns) {
    return format_time(static_cast<std::uint64_t>(std::min(ns, 1e19)));
  };
  const auto blocks = [](double count) { return fmt::format("{:g} blocks", count); };
  const auto number = [](double count) { return fmt::format("{:g}", count); };
  const auto percent = [](double share) { return fmt::format("{:g}%", 100 * share); };
  if (report == "timing") return {{"Latency", {"_ns"}, time}};
  if (report == "usage")
    return {{"Throughput in each direction", {"bits_per_second"}, analysis::format_bit_rate}};
  if (report == "credits") return {{"Least credit of each sender and VL", {"credit"}, blocks}};
  if (report == "congestion")
    return {{"Marks, CNPs and pause frames", {"marks", "cnps", "pause_frames"}, number},
            {"Share of the time paused or starved", {"paused_", "starved_"}, percent}};
  return {};
}

struct ReportFlags {
  Source source;
  analysis::ReportOptions report;
  RateFlags rate;
  std::string csv, svg;
  bool json = false;
};

void write_text(trace::OutputFile& file, const std::string& text) {
  file.write(text);
  file.commit();
}

// It reads the trace once for each.
int report_on_each_card(const analysis::ReportType& topic, const ReportFlags& options,
                        const std::vector<trace::Card>& cards) {
  Json reports = Json::array();
  std::string text;
  analysis::Outcome all;
  for (Source source = options.source; reports.size() < cards.size();) {
    const std::size_t card = source.card.emplace(reports.size());
    analysis::Outcome outcome;
    Json report{{"card", card}, {"device", cards[card].name}};
    report.update(topic.make(options.report)->make(*source.open(), source.options, outcome));
    text += fmt::format("{}Card {}, {}\n\n{}", text.empty() ? "" : "\n", card,
                        printable(cards[card].name), topic.text(report));
    reports.push_back(std::move(report));
    for (const std::string& notice : outcome.notices)
      all.notices.push_back(fmt::format("card {}: {}", card, notice));
    all.damage = outcome.damage;
  }
  std::fputs((options.json ? dump({{"cards", reports}}) + '\n' : text).c_str(), stdout);
  conclude(all);
  return kDone;
}

int run_report(const analysis::ReportType& topic, ReportFlags& options) {
  const int on_stdout = int{options.json} + int{trace::names_stdout(options.csv)} +
                        int{trace::names_stdout(options.svg)};
  if (on_stdout > 1)
    throw InputError("only one of --json, '--csv -' and '--svg -' can have stdout");
  options.report.link_bits_per_second = options.rate.bits_per_second();
  options.report.line_bits_per_bit = options.rate.line_bits_per_bit();
  const auto reader = options.source.open();
  if (std::error_code absent;
      analysis::cards_to_read(*reader) > 1 && options.csv.empty() && options.svg.empty() &&
      std::filesystem::is_regular_file(trace::files_of(options.source.path).front(), absent))
    return report_on_each_card(topic, options, reader->metadata().cards);
  std::optional<trace::OutputFile> csv, svg;
  if (!options.csv.empty()) csv.emplace(options.csv, trace::FileKind::kCsv);
  if (!options.svg.empty()) svg.emplace(options.svg, trace::FileKind::kSvg);

  analysis::Outcome outcome;
  const Json report = topic.make(options.report)->make(*reader, options.source.options, outcome);
  if (options.json || on_stdout == 0)
    std::fputs((options.json ? dump(report) + '\n' : topic.text(report)).c_str(), stdout);
  conclude(outcome);
  if (csv) write_text(*csv, series_csv(report["series"]));
  if (svg) write_text(*svg, series_svg(report["series"], charts_of(topic.name)));
  return kDone;
}

void add_series_flags(Command& command, ReportFlags& options) {
  command.option("--csv", "FILE", "Write the series over time as CSV", store(options.csv))
      .option("--svg", "FILE", "Draw it", store(options.svg))
      .option("--interval", "TIME",
              "Its step (default: a power of ten that gives up to 1000 points)",
              [&options](const auto& text) {
                options.report.interval_ns = parse_time_ns(text);
                if (options.report.interval_ns == 0)
                  throw InputError("the interval must be above 0");
              });
}

void add_congestion_report_flags(Command& command, ReportFlags& options) {
  add_cnp_flag(command, options.source.options.congestion);
  command.option("--storm", "TIME", "A pause that is renewed for so long is a storm (default 1ms)",
                 [&options](const auto& text) { options.report.storm_ns = parse_time_ns(text); });
}

}  // namespace

void add_report(Command& root) {
  const auto options = std::make_shared<ReportFlags>();
  std::vector<std::string_view> names;
  for (const analysis::ReportType& topic : analysis::reports()) names.push_back(topic.name);
  Command parent =
      root.subcommand("report", fmt::format("Sum up a trace: {}", fmt::join(names, ", ")));
  for (const analysis::ReportType& topic : analysis::reports()) {
    Command command = parent.subcommand(std::string(topic.name), std::string(topic.summary));
    add_source_flags(command, options->source);
    add_range_flags(command, options->report.range);
    command.flag("--json", "Print one JSON object", options->json);
    if (!charts_of(topic.name).empty()) add_series_flags(command, *options);
    const bool is_congestion = topic.make == analysis::congestion_report;
    if (is_congestion) add_congestion_report_flags(command, *options);
    if (is_congestion || topic.make == analysis::usage_report)
      command.options(options->rate.options());
    command.runs([&topic, options] { return run_report(topic, *options); });
  }
}

}  // namespace ibscope::cli
