#include <fmt/format.h>

#include "analysis/congestion/report.hpp"
#include "analysis/reports/text.hpp"
#include "analysis/table.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

using cell::duration;
using cell::plain;
using cell::share;

constexpr std::size_t kFlowsShown = 100;
constexpr std::size_t kStormsShown = 10;

std::string paused_sender(const Json& one) {
  return fmt::format(
      "direction {}, {}", plain(one["dir"]),
      one["priority"].is_null() ? "all priorities" : "priority " + plain(one["priority"]));
}

std::string flows_table(const Json& report) {
  const Json& flows = report["flows"];
  if (flows.empty()) return "";
  Table table({"Flow", ">Dir", ">Packets", ">Rate", ">Marks", ">Marked", ">First mark",
               report["becns"] == 0 ? ">CNPs" : ">CNPs, BECNs", ">Mark to CNP: min", ">Mean",
               ">Max"});
  for (std::size_t i = 0; i < std::min(flows.size(), kFlowsShown); ++i) {
    const Json& flow = flows[i];
    const Json& delay = flow["mark_to_cnp"];
    table.add({fmt::format("{} > {}", plain(flow["src"]), plain(flow["dst"])), plain(flow["dir"]),
               plain(flow["packets"]), cell::rate(flow["bits_per_second"]), plain(flow["marks"]),
               share(flow["mark_share"]), plain(flow["first_mark_frame"]),
               std::to_string(count_in(flow, "cnps") + count_in(flow, "becns")),
               duration(delay["min_ns"]), duration(delay["mean_ns"]), duration(delay["max_ns"])});
  }
  return '\n' + table.text() +
         (flows.size() > kFlowsShown
              ? fmt::format("and {} more flows, which --json lists\n", flows.size() - kFlowsShown)
              : "");
}

std::string storm_lines(const Json& report) {
  std::string text;
  for (std::size_t i = 0; i < std::min(report["storms"].size(), kStormsShown); ++i) {
    const Json& storm = report["storms"][i];
    const bool is_open = storm["to_frame"].is_null();
    text += fmt::format("Pause storm on {}: at {} s for {}{}, with {} pauses from frame {}{}\n",
                        paused_sender(storm), format_seconds(storm["from_ns"]),
                        is_open ? "at least " : "", duration(storm["duration_ns"]),
                        plain(storm["pauses"]), plain(storm["from_frame"]),
                        is_open ? "" : " to " + plain(storm["to_frame"]));
  }
  if (report["storm_count"] > kStormsShown)
    text += fmt::format("and {} more storms\n", count_in(report, "storm_count") - kStormsShown);
  return text;
}

std::string pauses_table(const Json& report) {
  if (report["pauses"].empty()) return "";
  Table table({"Paused", ">Pauses", ">Resumes", ">Quanta", ">Time paused", ">Share", ">Longest",
               ">First frame"});
  std::string notes;
  bool lacks_rate = false;
  bool is_guess = false;
  for (const Json& one : report["pauses"]) {
    lacks_rate |= one["paused_ns"].is_null();
    is_guess |= one["dir_is_guess"] == true;
    table.add({paused_sender(one) + (one["dir_is_guess"] == true ? " (?)" : ""),
               plain(one["pauses"]), plain(one["resumes"]), plain(one["quanta"]),
               duration(one["paused_ns"]), share(one["paused_share"]), duration(one["longest_ns"]),
               plain(one["first_frame"])});
    if (count_in(one, "remaining_ns") != 0)
      notes += fmt::format("At the end, {} is still paused for up to {}.\n", paused_sender(one),
                           duration(one["remaining_ns"]));
  }
  if (is_guess) notes += "(?) The capture does not show which way these pause frames went.\n";
  if (lacks_rate)
    notes +=
        "The trace does not say how fast the link is, and a quantum is 512 bit times. For times "
        "and storms, give --rate or --gbps.\n";
  return '\n' + table.text() + notes + storm_lines(report);
}

std::string starved_table(const Json& report) {
  if (report["starved"].empty()) return "";
  Table table({"Starved of credit", ">Times", ">For", ">Share", ">Longest", ">First frame"});
  for (const Json& one : report["starved"]) {
    table.add({fmt::format("direction {}, VL {}", plain(one["dir"]), plain(one["vl"])),
               plain(one["starvations"]), duration(one["starved_ns"]), share(one["starved_share"]),
               duration(one["longest_ns"]), plain(one["first_frame"])});
  }
  return '\n' + table.text();
}

}  // namespace

std::string congestion_in_words(const Json& totals) {
  std::vector<std::string> parts;
  for (const auto& [key, noun] : {std::pair{"marks", "mark"},
                                  {"cnps", "CNP"},
                                  {"becns", "BECN"},
                                  {"pause_frames", "pause frame"},
                                  {"storm_count", "pause storm"}}) {
    if (const std::uint64_t count = count_in(totals, key); count != 0)
      parts.push_back(fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"));
  }
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

std::string congestion_text(const Json& report) {
  if (report["from_ns"].is_null()) return span_line(report);
  const std::string totals = congestion_in_words(report);
  const std::string incomplete = report["incomplete"].is_null()
                                     ? ""
                                     : fmt::format("These figures may be wrong, since {}.\n",
                                                   report["incomplete"].get<std::string>());
  return span_line(report) + (totals.empty() ? "No marks, CNPs or pause frames" : totals) + ".\n" +
         incomplete + flows_table(report) + pauses_table(report) + starved_table(report);
}

}  // namespace ibscope::analysis
