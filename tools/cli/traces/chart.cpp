#include "traces/chart.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/table.hpp"
#include "ibscope/units.hpp"

namespace ibscope::cli {
namespace {

constexpr double kLeft = 100;
constexpr double kTop = 45;
constexpr double kWidth = 760;
constexpr double kHeight = 300;
constexpr int kSteps = 5;
// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

// The next 1, 2 or 5 times a power of ten.
double round_top(double value) {
  if (value <= 0) return 1;
  const double power = std::pow(10, std::floor(std::log10(value)));
  return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

std::string label(double x, double y, std::string_view anchor, std::string_view text,
                  std::string_view colour = "#222") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" fill=\"{}\">{}</text>\n",
                     x, y, anchor, colour, analysis::xml_text(text));
}

bool is_line_of(const Chart& chart, const std::string& key) {
  return key != "time_ns" && std::ranges::any_of(chart.key_parts, [&key](std::string_view part) {
           return key.find(part) != std::string::npos;
         });
}

std::string chart_svg(const Json& series, const Chart& chart) {
  const Json& points = series["points"];
  std::vector<std::string> keys;
  double highest = 0;
  double lowest = 0;
  for (const Json& point : points) {
    for (const auto& [key, value] : point.items()) {
      if (value.is_null() || !is_line_of(chart, key)) continue;
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
      highest = std::max(highest, value.get<double>());
      lowest = std::min(lowest, value.get<double>());
    }
  }
  highest = round_top(highest);
  const auto y_of = [&](double value) {
    return kTop + kHeight * (highest - value) / (highest - lowest);
  };
  const double bin_width = kWidth / static_cast<double>(std::max<std::size_t>(points.size(), 1));

  std::string svg =
      label(kLeft, 24, "start",
            fmt::format("{}, per {}", chart.title, format_time(series["interval_ns"])));
  const double start_ns = points.empty() ? 0 : points[0]["time_ns"].get<double>();
  for (int step = 0; step <= kSteps; ++step) {
    const double part = static_cast<double>(step) / kSteps;
    const double time_ns =
        start_ns + part * static_cast<double>(points.size()) * series["interval_ns"].get<double>();
    svg += fmt::format("<path d=\"M{} {:.1f}h{}\" stroke=\"#ddd\"/>\n", kLeft, y_of(part * highest),
                       kWidth);
    svg += label(kLeft - 8, y_of(part * highest) + 4, "end", chart.format(part * highest));
    svg += label(kLeft + part * kWidth, kTop + kHeight + 20, "middle",
                 format_time(static_cast<std::uint64_t>(std::clamp(time_ns, 0.0, 1e19))));
  }
  svg += label(kLeft + kWidth / 2, kTop + kHeight + 40, "middle", "Time since the first frame");
  for (std::size_t line = 0; line < keys.size(); ++line) {
    std::string path;
    bool is_joined = false;
    double x = kLeft;
    for (const Json& point : points) {
      const Json& value = point[keys[line]];
      if (!value.is_null())
        path +=
            fmt::format("{}{:.2f} {:.1f}h{:.2f}", is_joined ? 'L' : 'M', x, y_of(value), bin_width);
      is_joined = !value.is_null();
      x += bin_width;
    }
    const char* const colour = kColours[line % kColours.size()];
    svg += fmt::format(
        "<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\" "
        "stroke-linecap=\"round\"/>\n",
        path, colour);
    svg += label(kLeft + kWidth + 12, kTop + 4 + 16 * static_cast<double>(line), "start",
                 keys[line], colour);
  }
  return svg;
}

}  // namespace

std::string series_csv(const Json& series) {
  const Json& points = series["points"];
  if (points.empty()) return "time_ns\n";
  std::string text;
  for (const auto& [key, value] : points[0].items()) text += key + ',';
  text.back() = '\n';
  for (const Json& point : points) {
    for (const Json& value : point) text += (value.is_null() ? "" : dump(value)) + ',';
    text.back() = '\n';
  }
  return text;
}

std::string series_svg(const Json& series, std::span<const Chart> charts) {
  constexpr double kChartHeight = kTop + kHeight + 50;
  std::string drawn = chart_svg(series, charts.front());
  double height = kChartHeight;
  const Json first_point = series["points"].empty() ? Json::object() : series["points"][0];
  for (const Chart& chart : charts.subspan(1)) {
    bool has_lines = false;
    for (const auto& [key, value] : first_point.items()) has_lines |= is_line_of(chart, key);
    if (!has_lines) continue;
    drawn += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", height,
                         chart_svg(series, chart));
    height += kChartHeight;
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {} {}\" font-family=\"sans-serif\" "
      "font-size=\"12\">\n"
      "<title>{}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
      kLeft + kWidth + 150, height, analysis::xml_text(charts.front().title), drawn);
}

}  // namespace ibscope::cli
