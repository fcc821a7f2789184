#include "analysis/reports/text.hpp"

#include <fmt/format.h>

#include "analysis/congestion/report.hpp"
#include "analysis/frame_list.hpp"
#include "analysis/table.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

using namespace cell;

constexpr std::size_t kRunsShown = 8;
constexpr std::size_t kSpellsShown = 10;

std::string connection_of(const Json& group) {
  if (group["connection"].is_null()) return "none";
  return fmt::format("{}: {} > {}", plain(group["connection"]), plain(group["src"]),
                     plain(group["dst"]));
}

std::string latency_table(const Json& groups, bool by_connection) {
  Table table({by_connection ? "Connection" : "Level", "Operation", ">Count", ">Min", ">Mean",
               ">p99", ">Max", ">Slowest frame", ">Incomplete"});
  bool has_any = false;
  for (const Json& group : groups) {
    if (by_connection && group["connection"].is_null()) continue;
    has_any = true;
    table.add({by_connection ? connection_of(group) : plain(group["level"]),
               plain(group["operation"]), plain(group["count"]), duration(group["min_ns"]),
               duration(group["mean_ns"]), duration(group["p99_ns"]), duration(group["max_ns"]),
               plain(group["slowest_frame"]), plain(group["incomplete"])});
  }
  return has_any ? '\n' + table.text() : "";
}

std::string end_text(const Json& end) {
  return fmt::format("{}/{}", plain(end["address"]),
                     end["qp"].is_null() ? "?" : fmt::format("{:#x}", end["qp"].get<unsigned>()));
}

std::string set_up_text(const Json& connection) {
  const Json& handshake = connection["handshake"];
  if (handshake.is_null()) return plain(connection["origin"]);
  std::string text = "CM";
  for (const auto& [key, name] :
       {std::pair{"req", "REQ"}, {"rep", "REP"}, {"rtu", "RTU"}, {"rej", "REJ"}}) {
    if (!handshake[key].is_null()) text += fmt::format(" {} {}", name, plain(handshake[key]));
  }
  return text;
}

}  // namespace

namespace cell {

std::string plain(const Json& value) {
  return value.is_null()     ? "-"
         : value.is_string() ? printable(value.get<std::string>())
                             : dump(value);
}
std::string duration(const Json& ns) {
  return ns.is_null()
             ? "-"
             : format_time(static_cast<std::uint64_t>(std::min(ns.get<double>() + 0.5, 1e19)));
}
std::string rate(const Json& bits_per_second) {
  return bits_per_second.is_null() ? "-" : format_bit_rate(bits_per_second);
}
std::string share(const Json& fraction) {
  return fraction.is_null() ? "-" : fmt::format("{:.3g}%", 100 * fraction.get<double>());
}

}  // namespace cell

std::string span_line(const Json& report) {
  if (report["from_ns"].is_null()) return "There are no packets in this range.\n";
  return fmt::format("From {} s to {} s\n", format_seconds(report["from_ns"]),
                     format_seconds(report["to_ns"]));
}

std::string format_bit_rate(double bits_per_second) {
  constexpr std::array kUnits{"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"};
  std::size_t unit = 0;
  for (; bits_per_second >= 999.5 && unit + 1 < kUnits.size(); ++unit) bits_per_second /= 1000;
  return fmt::format("{:.3g} {}", bits_per_second, kUnits[unit]);
}

std::string errors_text(const Json& report) {
  std::string congestion = congestion_in_words(report["congestion"]);
  if (!congestion.empty())
    congestion = fmt::format("congestion: {}. See 'ibscope report congestion'.\n", congestion);
  if (report["kinds"].empty())
    return congestion.empty() ? "No errors.\n" : "There are no errors, but there is " + congestion;
  Table table({"Layer", "Kind", ">Count", ">First", "Frames", "For example"});
  for (const Json& kind : report["kinds"]) {
    FrameList frames;
    for (const Json& frame : kind["frames"]) frames.add(frame.get<std::uint64_t>());
    table.add({plain(kind["layer"]), plain(kind["kind"]), plain(kind["count"]),
               format_seconds(kind["first_ns"]), frames.text(kRunsShown), plain(kind["example"])});
  }
  return table.text() + (congestion.empty() ? "" : "\nThere is also " + congestion);
}

std::string timing_text(const Json& report) {
  if (report["operations"].empty())
    return span_line(report) + "Nothing in it asks for an answer.\n";
  return span_line(report) + latency_table(report["operations"], false) +
         latency_table(report["connections"], true);
}

std::string usage_text(const Json& report) {
  if (report["from_ns"].is_null()) return span_line(report);
  Table directions({"Direction", ">Link", ">Packets", ">Link packets", ">Bytes", ">Throughput",
                    ">Payload", ">Utilisation", ">Errors", ">Bit error rate"});
  bool knows_speed = false;
  for (const Json& one : report["directions"]) {
    const Json& bound = one["bit_error_rate_below"];
    knows_speed |= !one["link_bits_per_second"].is_null();
    directions.add({plain(one["dir"]), rate(one["link_bits_per_second"]), plain(one["packets"]),
                    plain(one["link_packets"]), format_size(one["bytes"]),
                    rate(one["bits_per_second"]), rate(one["payload_bits_per_second"]),
                    share(one["utilisation"]), plain(one["errors"]),
                    one["bit_error_rate"].is_null() ? "-"
                    : bound.is_null() ? fmt::format("{:.1e}", one["bit_error_rate"].get<double>())
                                      : fmt::format("< {:.1e}", bound.get<double>())});
  }
  std::string text = span_line(report) + '\n' + directions.text();
  if (!knows_speed)
    text +=
        "The trace does not say how fast the link is. For utilisation, give --rate and --width, or "
        "--gbps.\n";
  if (report["lost"] != 0)
    text += fmt::format("{} packets were lost, and are not counted.\n", plain(report["lost"]));
  if (const double seconds = report["unrecorded_seconds"]; seconds > 0)
    text += fmt::format("{} between segments or in gaps were not recorded, and are not counted.\n",
                        format_time(static_cast<std::uint64_t>(seconds * 1e9)));
  Table lanes({"Direction", ">VL", ">Packets", ">Bytes", ">Throughput", ">Utilisation"});
  for (const Json& lane : report["lanes"])
    lanes.add({plain(lane["dir"]), plain(lane["vl"]), plain(lane["packets"]),
               format_size(lane["bytes"]), rate(lane["bits_per_second"]),
               share(lane["utilisation"])});
  Table groups({"Connection", "Operation", ">Messages", ">Payload", ">Throughput"});
  for (const Json& group : report["connections"])
    groups.add({connection_of(group), plain(group["operation"]), plain(group["messages"]),
                format_size(group["payload_bytes"]), rate(group["payload_bits_per_second"])});
  return text + (report["lanes"].empty() ? "" : '\n' + lanes.text()) +
         (report["connections"].empty() ? "" : '\n' + groups.text());
}

std::string credits_text(const Json& report) {
  Table lanes({"Sender", ">VL", ">Packets", ">Blocks", ">Updates", ">Longest silence",
               ">Least credit", ">Most", ">Overruns", ">Starved", ">For"});
  std::string spells;
  bool has_updates = false;
  for (const Json& lane : report["lanes"]) {
    has_updates |= lane["updates"] != 0;
    lanes.add({"direction " + plain(lane["dir"]), plain(lane["vl"]), plain(lane["packets"]),
               plain(lane["blocks"]), plain(lane["updates"]), duration(lane["longest_silence_ns"]),
               plain(lane["least_credit"]), plain(lane["most_credit"]), plain(lane["overruns"]),
               plain(lane["starvations"]), duration(lane["starved_ns"])});
    for (std::size_t i = 0; i < std::min(lane["starved"].size(), kSpellsShown); ++i) {
      const Json& spell = lane["starved"][i];
      spells += fmt::format("Direction {}, VL {}: starved at {} s for {}{}, from frame {}{}\n",
                            plain(lane["dir"]), plain(lane["vl"]), format_seconds(spell["from_ns"]),
                            spell["to_frame"].is_null() ? "at least " : "",
                            duration(spell["duration_ns"]), plain(spell["from_frame"]),
                            spell["to_frame"].is_null() ? "" : " to " + plain(spell["to_frame"]));
    }
    if (lane["starvations"] > kSpellsShown)
      spells += fmt::format("  and {} more times\n",
                            lane["starvations"].get<std::uint64_t>() - kSpellsShown);
  }
  return (report["lanes"].empty() ? "" : lanes.text()) + (spells.empty() ? "" : '\n' + spells) +
         (has_updates
              ? ""
              : "There are no link packets of InfiniBand here, so the credits are not known.\n");
}

std::string connections_text(const Json& report) {
  if (report["count"] == 0) return "No connections.\n";
  Table table({">Connection", "Service", "From", "To", "Set-up", "State", "Protocol", ">MTU",
               ">Messages", ">Bytes", ">Retries", ">NAKs", ">RNR NAKs"});
  for (const Json& one : report["connections"]) {
    const auto both = [&one](const char* key) {
      return one["ends"][0][key].get<std::uint64_t>() + one["ends"][1][key].get<std::uint64_t>();
    };
    table.add({plain(one["connection"]), plain(one["service"]), end_text(one["ends"][0]),
               end_text(one["ends"][1]), set_up_text(one), plain(one["state"]),
               plain(one["protocol"]), plain(one["mtu"]), std::to_string(both("messages")),
               format_size(both("bytes")), std::to_string(both("retries")),
               std::to_string(both("naks")), std::to_string(both("rnrs"))});
  }
  return table.text() + fmt::format("Connections: {}{}. CM handshakes: {}.\n",
                                    plain(report["count"]),
                                    report["count"] != report["connections"].size()
                                        ? ", of which these are the first"
                                        : "",
                                    plain(report["handshakes"]));
}

}  // namespace ibscope::analysis
