#include "analysis/omissions.hpp"

#include <algorithm>

#include "analysis/front_end.hpp"
#include "ibscope/trigger/filter_reach.hpp"

namespace ibscope::analysis {
namespace {

// A flood sends each direction's lanes as fast as it can. On a bus, both share a cycle.
bool floods_lanes(const Json& settings) {
  const std::string name = text_in(settings, "protocol");
  const auto is_that_bus = [&name](const protocol::FrontEnd* one) {
    return one->name == name && !one->has_line_code();
  };
  return text_in(settings, "timing") == "flood" &&
         std::ranges::none_of(protocol::front_ends(), is_that_bus);
}

// Traces of the first release tell of their filter only in their settings.
Omitted omitted_by_settings(const Json& settings, const protocol::Description* description) {
  Omitted bits = floods_lanes(settings) ? omitted::kOrder : 0;
  try {
    if (const std::string drop = text_in(settings, "drop"); !drop.empty())
      bits |= trigger::omitted_by_dropping(trigger::Expression::parse(drop, "drop", description));
    for (const char* key : {"when", "trigger"}) {
      if (const std::string program = text_in(settings, key); !program.empty())
        bits |= trigger::omitted_by_dropping(trigger::Program::parse(program, key, description));
    }
  } catch (const InputError&) {
    bits |= omitted::kMaybe;
  }
  return bits;
}

// The engine counts dropped packets of both kinds together. `possible` is what its filter can
// match, or 0 if that is unknown.
Omitted omitted_by_counts(const Json& summary, Omitted possible) {
  Omitted bits = (count_in(summary, "unselected_packets") != 0 ? omitted::kData : 0) |
                 (count_in(summary, "unselected_link_packets") != 0 ? omitted::kLink : 0);
  const std::uint64_t dropped = count_in(summary, "dropped");
  if (dropped == 0) return bits;
  std::uint64_t link_packets_seen = 0;
  if (const auto seen = summary.find("seen"); seen != summary.end()) {
    for (const Json& direction : *seen) link_packets_seen += count_in(direction, "link_packets");
  }
  Omitted of_filter = omitted::settled(possible != 0 ? possible : omitted::kMaybe);
  const bool has_the_rest = count_in(summary, "lost") + count_in(summary, "overwritten") == 0;
  if ((has_the_rest || possible == 0) &&
      dropped + count_in(summary, "link_packets") == link_packets_seen)
    of_filter &= ~omitted::kData;
  return bits | of_filter;
}

}  // namespace

Omitted omitted_in(const trace::Metadata& metadata) {
  const Json summary = parse_object(metadata.summary);
  const Omitted by_settings =
      omitted_by_settings(parse_object(metadata.settings), metadata.description);
  if (summary.is_null()) return metadata.omitted | by_settings;
  // The summary that `export` gives to a killed recording knows nothing of its filter.
  const Omitted unanswered = summary.contains("dropped") ? 0 : by_settings;
  return ((metadata.omitted | by_settings) & ~omitted::kMaybe) | unanswered |
         omitted_by_counts(summary, by_settings & omitted::kMaybe);
}

Omitted omitted_without_summary(const trace::Metadata& metadata) {
  Omitted bits = omitted_in(metadata);
  const Json summary = parse_object(metadata.summary);
  for (const FrontEnd* one : front_ends()) bits |= one->omitted_by_tap(summary);
  return omitted::settled(bits);
}

Omitted omitted_in_a_replay_of(const trace::Metadata& metadata) {
  return omitted_without_summary(metadata) | (metadata.has_breaks ? omitted::kLoss : 0);
}

bool starts_at_reset(const Json& summary) {
  const auto from_reset = summary.find("from_reset");
  return from_reset != summary.end() && *from_reset == true &&
         count_in(summary, "overwritten") == 0;
}

Omissions omissions_of(const trace::Metadata& metadata) {
  const Omitted bits = omitted_in(metadata);
  const auto reason = [bits](Omitted certain, Omitted possible) {
    if ((bits & certain) != 0) return "a filter left packets out";
    if ((bits & omitted::kLoss) != 0) return "the capture lacks packets, and does not say where";
    return (bits & possible) != 0 ? "a filter may have left packets out" : "";
  };
  return {reason(omitted::kData, omitted::kMaybeData), reason(omitted::kLink, omitted::kMaybeLink),
          (bits & omitted::kOrder) != 0
              ? "a replay with --timing flood changed the order between the directions"
              : ""};
}

}  // namespace ibscope::analysis
