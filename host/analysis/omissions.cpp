#include "analysis/omissions.hpp"

#include "analysis/json.hpp"

namespace ibscope::analysis {

Omissions omissions_of(const trace::Metadata& metadata) {
  const Json summary = parse_object(metadata.summary);
  const std::uint64_t dropped = count_in(summary, "dropped");
  std::uint64_t link_packets_seen = 0;
  if (const auto seen = summary.find("seen"); seen != summary.end()) {
    for (const Json& direction : *seen) link_packets_seen += count_in(direction, "link_packets");
  }
  const bool lacks_data_packets =
      count_in(summary, "unselected_packets") != 0 ||
      (dropped != 0 && dropped + count_in(summary, "link_packets") != link_packets_seen);
  const bool lacks_link_packets = dropped != 0 || count_in(summary, "unselected_link_packets") != 0;
  Omissions omissions;
  if (lacks_data_packets) omissions.data_packets = "a filter left packets out";
  if (lacks_link_packets) omissions.link_packets = "a filter left packets out";
  return omissions;
}

}  // namespace ibscope::analysis
