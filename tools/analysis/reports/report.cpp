#include "analysis/reports/report.hpp"

#include <fmt/core.h>

#include "analysis/cards.hpp"
#include "analysis/front_end.hpp"
#include "analysis/reports/text.hpp"

namespace ibscope::analysis {

std::span<const ReportType> reports() {
  static const std::vector<ReportType> kAll = [] {
    std::vector<ReportType> all{
        {"errors", "What went wrong, by kind, with the frames", errors_report, errors_text},
        {"timing", "Latency per operation and connection", timing_report, timing_text},
        {"usage", "Utilisation, throughput and bit error rate", usage_report, usage_text}};
    for (const FrontEnd* one : front_ends())
      std::ranges::copy(one->reports(), std::back_inserter(all));
    return all;
  }();
  return kAll;
}

Json Report::make(trace::Reader& reader, Options options, Outcome& outcome) {
  require_one_card(reader);
  options.levels = levels();
  options.describe = false;
  if (chosen.range.from || chosen.range.to)
    options.counts = [this](std::uint64_t frame) { return chosen.range.holds(frame); };
  options.congestion.pairs_marks = pairs_marks();
  options.link_bits_per_second = chosen.link_bits_per_second;
  outcome = analyse(reader, options, *this);
  require_understood_frames(outcome, reader);
  if (outcome.damage.empty()) chosen.range.check(reader.file().name());
  if (const auto& to = chosen.range.to; to && to->time_ns && from_ns && chosen.range.is_past())
    to_ns = *to->time_ns;
  const trace::Metadata metadata = chosen_metadata(reader);
  rates.take_settings(parse_object(metadata.settings));
  rates.take_summary(parse_object(metadata.summary));
  Json json{{"from_ns", or_null(from_ns)}, {"to_ns", or_null(to_ns)}};
  json.update(result(outcome, metadata));
  for (const FrontEnd* other : front_ends()) {
    if (!is_only_about_infiniband() || other->host.protocol == hw::Protocol::kInfiniband ||
        !outcome.has(other->host.protocol) || other->reports().empty())
      continue;
    outcome.notices.push_back(fmt::format("this report is about InfiniBand; for {} see 'report {}'",
                                          other->host.title, other->reports().front().name));
  }
  json["notices"] = outcome.notices;
  return json;
}

void Report::entry(const protocol::Subject& subject, const trace::Entry& entry) {
  const Record& record = subject.record;
  origin_ns_ = subject.first_frame_ns;
  if (subject.frame != 0) last_frame = subject.frame;
  crc_bytes = entry.crc_bytes;
  if (!chosen.range.is_past()) rates.add(record);
  is_inside = chosen.range.add(subject, entry);
  if (!is_inside) return;
  if (record.is_packet()) {
    const auto& from = chosen.range.from;
    if (!from_ns)
      from_ns = from && from->time_ns ? static_cast<std::int64_t>(*from->time_ns)
                                      : relative(record.time_ns);
    to_ns = std::max(to_ns.value_or(*from_ns), relative(record.time_ns));
  }
  add(subject);
}

Json Group::json() const {
  return {{"connection", or_null(connection)},
          {"src", connection ? Json(src.text()) : Json()},
          {"dst", connection ? Json(dst.text()) : Json()},
          {"level", name_in(kLevelNames, level)},
          {"operation", operation}};
}

}  // namespace ibscope::analysis
