#include <fmt/format.h>

#include "analysis/reports/text.hpp"
#include "analysis/table.hpp"
#include "analysis/ualink/report.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

using namespace cell;

std::string pod_text(const Json& pod) {
  constexpr std::size_t kLinksShown = 16;
  Table layers({"Layer", ">Mean", ">Max"});
  for (const Json& layer : pod["layers"])
    layers.add({plain(layer["layer"]), duration(layer["mean_ns"]), duration(layer["max_ns"])});
  struct Link {
    const Json* port;
    const char* way;
    [[nodiscard]] double figure(const char* key) const { return (*port)[way][key]; }
  };
  std::vector<Link> links;
  for (const Json& port : pod["ports"]) {
    for (const char* way : {"up", "down"}) {
      if (port[way]["tx_flits"] != 0) links.push_back({&port, way});
    }
  }
  std::ranges::stable_sort(links, std::greater(), [](const Link& link) {
    return std::pair(link.figure("replays"), link.figure("peak_backlog"));
  });
  Table table({">Port", "Way", ">Tx flits", ">Rx flits", ">CRC errors", ">Replays", ">Utilisation",
               ">Peak backlog", ">Mean wait"});
  for (const Link& link : std::span(links).first(std::min(links.size(), kLinksShown))) {
    const Json& counts = (*link.port)[link.way];
    table.add({plain((*link.port)["port"]), link.way, plain(counts["tx_flits"]),
               plain(counts["rx_flits"]), plain(counts["crc_errors"]), plain(counts["replays"]),
               share(counts["utilisation"]), plain(counts["peak_backlog"]),
               duration(counts["mean_wait_ns"])});
  }
  return fmt::format(
      "\nThe simulated pod, in all its {}: {} of {} transactions completed, {} failed with "
      "an error status\n\n{}\n{}{}",
      duration(pod["time_ns"]), plain(pod["completed"]), plain(pod["posted"]), plain(pod["failed"]),
      layers.text(), table.text(),
      links.size() > kLinksShown
          ? "These have the most replays and backlog; --json has all links.\n"
          : "");
}

}  // namespace

std::string ualink_text(const Json& report) {
  const std::string pod = report["pod"].is_null() ? "" : pod_text(report["pod"]);
  if (report["credits"].empty()) return "There are no frames of UPLI here.\n" + pod;
  Table channels({"Channel", ">Beats", ">Data", ">Throughput"});
  for (const Json& one : report["channels"])
    channels.add({plain(one["channel"]), plain(one["beats"]), format_size(one["data_bytes"]),
                  rate(one["bits_per_second"])});
  Table flows({">From", ">To", ">Requests", ">Completed", ">Failed", ">Unknown", ">Bytes",
               ">Throughput", ">Mean latency"});
  for (const Json& one : report["flows"])
    flows.add({plain(one["src"]), plain(one["dst"]), plain(one["transactions"]),
               plain(one["completed"]), plain(one["failed"]), plain(one["unknown"]),
               format_size(one["bytes"]), rate(one["bits_per_second"]), duration(one["mean_ns"])});
  Table credits(
      {"Credits for", ">Port", "Account", ">Spent", ">Returned", ">Peak use", ">Of", ">Left"});
  for (const Json& one : report["credits"]) {
    if (one["spent"] == 0) continue;
    credits.add({plain(one["channel"]), plain(one["port"]), plain(one["account"]),
                 plain(one["spent"]), plain(one["returned"]), plain(one["peak_use"]),
                 plain(one["most"]), plain(one["left"])});
  }
  return fmt::format("{}\n{}\n{}\n{}{}", span_line(report), channels.text(), flows.text(),
                     credits.text(), pod);
}

}  // namespace ibscope::analysis
