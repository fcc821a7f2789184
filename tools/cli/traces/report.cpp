#include "analysis/reports/report.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <memory>

#include "analysis/reports/text.hpp"
#include "commands.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/units.hpp"
#include "link_flags.hpp"
#include "traces/chart.hpp"
#include "traces/source.hpp"

namespace ibscope::cli {
namespace {

// Of the reports that have a series over time.
std::optional<Chart> chart_of(std::string_view report) {
  const auto time = [](double ns) {
    return format_time(static_cast<std::uint64_t>(std::min(ns, 1e19)));
  };
  const auto blocks = [](double count) { return fmt::format("{:g} blocks", count); };
  if (report == "timing") return Chart{"Latency", "_ns", time};
  if (report == "usage")
    return Chart{"Throughput in each direction", "bits_per_second", analysis::format_bit_rate};
  if (report == "credits") return Chart{"Least credit of each sender and VL", "credit", blocks};
  return std::nullopt;
}

struct ReportFlags {
  Source source;
  analysis::ReportOptions report;
  sim::LinkSpeed speed;
  std::string speed_flag;
  std::string csv, svg;
  bool json = false;
};

void write_text(trace::OutputFile& file, const std::string& text) {
  file.write(text);
  file.commit();
}

int run_report(const analysis::ReportType& topic, ReportFlags& options) {
  const int on_stdout = int{options.json} + int{trace::names_stdout(options.csv)} +
                        int{trace::names_stdout(options.svg)};
  if (on_stdout > 1)
    throw InputError("only one of --json, '--csv -' and '--svg -' can have stdout");
  if (!options.speed_flag.empty()) {
    if (options.report.link_bits_per_second)
      throw InputError(fmt::format("give --gbps or {}, not both", options.speed_flag));
    options.report.link_bits_per_second =
        8e9 * options.speed.lanes / static_cast<double>(options.speed.symbol_ns());
  }
  trace::Reader reader(options.source.path);
  std::optional<trace::OutputFile> csv, svg;
  if (!options.csv.empty()) csv.emplace(options.csv, trace::FileKind::kCsv);
  if (!options.svg.empty()) svg.emplace(options.svg, trace::FileKind::kSvg);

  analysis::Outcome outcome;
  const Json report = topic.make(options.report)->make(reader, options.source.options, outcome);
  if (options.json || on_stdout == 0)
    std::fputs((options.json ? dump(report) + '\n' : topic.text(report)).c_str(), stdout);
  conclude(outcome);
  if (csv) write_text(*csv, series_csv(report["series"]));
  if (const auto chart = chart_of(topic.name); svg && chart)
    write_text(*svg, series_svg(report["series"], *chart));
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

void add_link_speed_flags(Command& command, ReportFlags& options) {
  Command noted = command.noting(options.speed_flag);
  add_speed_flags(noted, options.speed);
  command
      .option("--gbps", "N", "The data rate of any other link, such as 100",
              [&options](const auto& text) {
                const double gbps = parse_real(text);
                if (gbps < 1e-6 || gbps > 1e6)
                  throw InputError("the rate must be between 0.000001 and 1000000");
                options.report.link_bits_per_second = gbps * 1e9;
              })
      .footer(
          "A trace that ibscope recorded knows its link, and needs none of --rate, --width and "
          "--gbps.");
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
    if (chart_of(topic.name)) add_series_flags(command, *options);
    if (topic.make == analysis::usage_report) add_link_speed_flags(command, *options);
    command.runs([&topic, options] { return run_report(topic, *options); });
  }
}

}  // namespace ibscope::cli
