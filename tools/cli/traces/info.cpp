#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "analysis/front_end.hpp"
#include "analysis/omissions.hpp"
#include "commands.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/reader.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

using analysis::parse_object;

constexpr std::size_t kMostMarkers = 1000;

struct Direction {
  std::uint64_t packets = 0;
  std::uint64_t link_packets = 0;
  std::uint64_t bytes = 0;
  std::string link;  // The last time that it was up
};

struct Card {
  std::uint64_t packets = 0;
  std::uint64_t link_packets = 0;
  std::uint64_t gaps = 0;
  std::uint64_t lost = 0;
};

struct Census {
  void add(const trace::Entry& entry) {
    const Record& record = entry.record;
    for (const std::string& text : entry.markers) {
      if (marker_count++ < kMostMarkers)
        markers.push_back({{"frame", entry.frame}, {"text", text}});
    }
    other_frames += record.carrier == Carrier::kOther;
    if (record.is_foreign()) return;
    Card& card = cards[record.card];
    card.packets += record.kind == Kind::kDataPacket;
    card.link_packets += record.kind == Kind::kLinkPacket;
    card.gaps += record.kind == Kind::kGap;
    card.lost += record.gap.packets;
    Direction& direction = directions[record.dir];
    kinds[static_cast<std::size_t>(record.kind)] += record.carrier != Carrier::kOther;
    lost += record.gap.packets;
    open_gaps += record.kind == Kind::kGap && record.gap.packets + record.gap.others == 0;
    with_errors += record.errors != 0;
    if (record.errors != 0) damaged_link = record.protocol;
    unsuccessful_beats += analysis::is_unsuccessful_beat(record);
    for (std::size_t bit = 0; bit < errors.size(); ++bit) errors[bit] += record.errors >> bit & 1;
    if (record.link_state.up)
      direction.link = protocol::front_end(record.protocol).describe_link(record.link_state);
    if (record.trigger && !trigger_ns) {
      trigger_ns = record.time_ns;
      if (record.is_packet()) trigger_frame = entry.frame;
    }
    if (!record.is_packet()) return;
    first_ns = std::min(first_ns.value_or(UINT64_MAX), record.time_ns);
    last_ns = std::max(last_ns.value_or(0), record.time_ns);
    if (record.carrier == Carrier::kOther) return;
    ++(record.kind == Kind::kDataPacket ? direction.packets : direction.link_packets);
    direction.bytes += record.original_length;
  }

  [[nodiscard]] std::uint64_t count(Kind kind) const {
    return kinds[static_cast<std::size_t>(kind)];
  }
  [[nodiscard]] std::uint64_t duration_ns() const {
    return last_ns.value_or(0) - first_ns.value_or(0);
  }
  [[nodiscard]] std::uint64_t bytes() const { return directions[0].bytes + directions[1].bytes; }

  std::array<std::uint64_t, hw::kKindNames.size()> kinds{};
  std::array<std::uint64_t, hw::kErrorNames.size()> errors{};
  std::array<Direction, hw::kDirections> directions{};
  std::array<Card, kMostCards> cards{};
  hw::Protocol damaged_link{};  // It names the errors
  std::uint64_t other_frames = 0;
  std::uint64_t marker_count = 0;
  Json markers = Json::array();
  std::uint64_t lost = 0;
  std::uint64_t open_gaps = 0;
  std::uint64_t with_errors = 0;
  std::uint64_t unsuccessful_beats = 0;
  std::optional<std::uint64_t> first_ns, last_ns, trigger_ns, trigger_frame;
};

// An overwritten recording has lost its link records, but its summary has the last state.
Json link_of(const Census& census, const Json& summary, std::size_t dir) {
  if (const std::string& link = census.directions[dir].link; !link.empty()) return link;
  const auto seen = summary.find("seen");
  if (seen == summary.end() || !seen->is_array() || dir >= seen->size()) return {};
  const auto link = (*seen)[dir].find("link");
  return link != (*seen)[dir].end() && link->is_string() ? *link : Json();
}

Json omissions_json(const trace::Metadata& metadata) {
  const analysis::Omissions omissions = analysis::omissions_of(metadata);
  const auto reason = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"packets", reason(omissions.data_packets)},
          {"link_packets", reason(omissions.link_packets)},
          {"order", reason(omissions.order)}};
}

Json to_json(const Census& census, const trace::Metadata& metadata) {
  const Json summary = parse_object(metadata.summary);
  Json directions = Json::array();
  for (const Direction& direction : census.directions) {
    directions.push_back({{"packets", direction.packets},
                          {"link_packets", direction.link_packets},
                          {"bytes", direction.bytes},
                          {"link", link_of(census, summary, directions.size())}});
  }
  Json cards = Json::array();
  for (const trace::Card& described : metadata.cards) {
    const Card& card = census.cards[cards.size()];
    cards.push_back({{"device", described.name},
                     {"packets", card.packets},
                     {"link_packets", card.link_packets},
                     {"gaps", card.gaps},
                     {"lost", card.lost}});
  }
  Json errors = Json::object();
  for (std::size_t bit = 0; bit < census.errors.size(); ++bit) {
    errors[std::string(hw::kErrorNames[bit])] = census.errors[bit];
  }
  return {
      {"format", metadata.format},
      {"description", metadata.description != nullptr ? Json(metadata.description->text) : Json()},
      {"packets", census.count(Kind::kDataPacket)},
      {"link_packets", census.count(Kind::kLinkPacket)},
      {"other_frames", census.other_frames},
      {"bytes", census.bytes()},
      {"first_time_ns", or_null(census.first_ns)},
      {"last_time_ns", or_null(census.last_ns)},
      {"duration_ns", census.duration_ns()},
      {"directions", directions},
      {"cards", cards},
      {"ts1", census.count(Kind::kTs1)},
      {"ts2", census.count(Kind::kTs2)},
      {"skip", census.count(Kind::kSkip)},
      {"line_errors", census.count(Kind::kLineError)},
      {"errors", census.with_errors},
      {"errors_by_kind", errors},
      {"unsuccessful_beats", census.unsuccessful_beats},
      {"gaps", census.count(Kind::kGap)},
      {"lost", census.lost + metadata.unplaced_loss},
      {"omissions", omissions_json(metadata)},
      {"triggered", census.trigger_ns.has_value()},
      {"trigger_time_ns", or_null(census.trigger_ns)},
      {"trigger_packet", or_null(census.trigger_frame)},
      {"comment", metadata.comment.empty() ? Json() : Json(metadata.comment)},
      {"marker_count", census.marker_count},
      {"markers", census.markers},
      {"assignments", parse_object(metadata.assignments).is_null()
                          ? Json::array()
                          : parse_object(metadata.assignments)["assignments"]},
      {"settings", parse_object(metadata.settings)},
      {"summary", summary}};
}

std::string members(const Json& object) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : object.items()) {
    if (value.is_null() || value.is_structured() || value == false || value == 0) continue;
    parts.push_back(
        printable(key + " " + (value.is_string() ? value.get<std::string>() : dump(value))));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string errors_line(const Census& census) {
  Json counts = Json::object();
  for (std::size_t bit = 0; bit < census.errors.size(); ++bit) {
    counts[std::string(protocol::front_end(census.damaged_link).error_name(bit))] =
        census.errors[bit];
  }
  return members(counts);
}

std::string gaps_line(const Census& census) {
  if (census.count(Kind::kGap) == 0) return "none";
  return fmt::format(
      "{}, with {} packets lost{}", census.count(Kind::kGap), census.lost,
      census.open_gaps != 0 ? fmt::format("; the size of {} is unknown", census.open_gaps) : "");
}

std::string to_text(const Census& census, const trace::Metadata& metadata) {
  const Json json = to_json(census, metadata);
  std::string text;
  const auto row = [&text](std::string_view label, const std::string& value) {
    text += fmt::format("{:<14}{}\n", label, value);
  };
  row("Format", std::string(metadata.format));
  if (metadata.description != nullptr)
    row("Fields",
        fmt::format("those of {}; 'ibscope fields --of' lists them", metadata.description->name));
  row("Packets", fmt::format("{} data, {} link, {}", census.count(Kind::kDataPacket),
                             census.count(Kind::kLinkPacket), format_size(census.bytes())));
  if (census.other_frames != 0)
    row("Other frames", fmt::format("{}, of other protocols", census.other_frames));
  row("Duration", format_time(census.duration_ns()));
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    const Direction& direction = census.directions[dir];
    // The cards' links may differ.
    const Json link = metadata.cards.empty() ? json["directions"][dir]["link"] : Json();
    row(fmt::format("Direction {}", dir),
        fmt::format("{} data, {} link, {}{}", direction.packets, direction.link_packets,
                    format_size(direction.bytes),
                    link.is_null() ? "" : "; " + printable(link.get<std::string>())));
  }
  for (std::size_t card = 0; card < metadata.cards.size(); ++card)
    row(fmt::format("Card {}", card), members(json["cards"][card]));
  if (const Json& summary = json["summary"]; summary.contains("clocks")) {
    if (const std::uint64_t error_ns = analysis::count_in(summary["clocks"], "agree_within_ns"))
      row("Clocks", fmt::format("agree within {}", format_time(error_ns)));
  }
  row("Ordered sets", fmt::format("{} TS1, {} TS2, {} skip", census.count(Kind::kTs1),
                                  census.count(Kind::kTs2), census.count(Kind::kSkip)));
  if (census.with_errors != 0 || census.unsuccessful_beats == 0)
    row("Errors", census.with_errors == 0 ? "none" : errors_line(census));
  if (census.unsuccessful_beats != 0)
    row("Beats",
        fmt::format("{} with a status other than 0, or bad data", census.unsuccessful_beats));
  row("Gaps", gaps_line(census));
  if (metadata.unplaced_loss != 0)
    row("Lost", fmt::format("{} packets, at unknown places", metadata.unplaced_loss));
  for (const auto& [key, label] :
       {std::pair{"packets", "Lacks data"}, {"link_packets", "Lacks link"}, {"order", "Order"}}) {
    if (const std::string reason = analysis::text_in(json["omissions"], key); !reason.empty())
      row(label, reason);
  }
  if (census.trigger_ns) {
    row("Trigger", census.trigger_frame
                       ? fmt::format("frame {}", *census.trigger_frame)
                       : fmt::format("at {} ns, not on a packet", *census.trigger_ns));
  }
  if (!metadata.comment.empty()) row("Comment", printable(metadata.comment));
  for (const Json& marker : census.markers)
    row("Marker", fmt::format("frame {}: {}", dump(marker["frame"]),
                              printable(marker["text"].get<std::string>())));
  if (census.marker_count > kMostMarkers)
    row("Markers", fmt::format("{} more", census.marker_count - kMostMarkers));
  for (Json assignment : json["assignments"]) {
    if (!assignment.is_object()) continue;
    assignment.erase("source");
    row("Assigned", members(assignment));
  }
  if (const std::string firmware = analysis::text_in(json["settings"], "firmware");
      !firmware.empty())
    row("Images", printable(fmt::format("firmware {}, BusEngine {}", firmware,
                                        analysis::text_in(json["settings"], "busengine"))));
  if (!json["settings"].is_null()) row("Settings", members(json["settings"]));
  const Json& summary = json["summary"];
  if (const std::string run = members(summary.contains("run") ? summary["run"] : summary);
      !run.empty())
    row("Run", run);
  return text;
}

int info(const std::string& path, bool json) {
  trace::Reader reader(path);
  Census census;
  std::string damage;
  try {
    while (const trace::Entry* const entry = reader.next()) census.add(*entry);
  } catch (const trace::DamagedFile& error) {
    if (!census.first_ns && census.other_frames == 0) throw;
    damage = error.what();
  }
  const std::string text =
      json ? dump(to_json(census, reader.metadata())) + "\n" : to_text(census, reader.metadata());
  std::fputs(text.c_str(), stdout);
  if (!damage.empty()) throw InputError(damage);
  return kDone;
}

}  // namespace

void add_info(Command& root) {
  struct Options {
    std::string path;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  root.subcommand("info", "Say what a trace holds, and how it was recorded")
      .required("FILE", "", "pcap, pcapng or ERF, compressed or not", store(options->path))
      .flag("--json", "Print one JSON object", options->json)
      .runs([options] { return info(options->path, options->json); });
}

}  // namespace ibscope::cli
