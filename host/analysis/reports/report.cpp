#include "analysis/reports/report.hpp"

namespace ibscope::analysis {

Json Report::make(trace::Reader& reader, Options options, Outcome& outcome) {
  options.levels = levels();
  options.describe = false;
  outcome = analyse(reader, options, *this);
  if (outcome.damage.empty()) chosen.range.check(reader.file().name());
  if (const auto& to = chosen.range.to; to && to->time_ns && from_ns && chosen.range.is_past())
    to_ns = *to->time_ns;
  Json json{{"from_ns", or_null(from_ns)}, {"to_ns", or_null(to_ns)}};
  json.update(result(outcome, reader.metadata()));
  json["notices"] = outcome.notices;
  return json;
}

void Report::entry(const protocol::Subject& subject, const trace::Entry& entry) {
  const Record& record = subject.record;
  origin_ns_ = subject.first_frame_ns;
  if (subject.frame != 0) last_frame = subject.frame;
  if (record.link_state.up && !chosen.range.is_past()) links[record.dir] = record.link_state;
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
