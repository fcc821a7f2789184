#include "traces/source.hpp"

#include "ibscope/units.hpp"

namespace ibscope::cli {

void add_source_flags(Command& command, Source& source) {
  command.required("FILE", "", "pcap, pcapng or ERF, compressed or not", store(source.path))
      .option("--card", "N", "Of a trace from several cards, only that one's link",
              [&source](const auto& text) { source.card = parse_number(text); })
      .repeated("--assign", "QP=VALUE", "As 'ibscope assign', without saving it",
                [&source](const auto& text) { source.options.assignments.add(text); })
      .flag("--ignore-errors", "Build messages from packets with errors too",
            source.options.ignore_errors);
}

void add_cnp_flag(Command& command, analysis::CongestionOptions& congestion) {
  command.option("--cnp-within", "TIME", "How long after a mark its CNP may come (default 1ms)",
                 [&congestion](const auto& text) {
                   congestion.cnp_within_ns = parse_time_ns(text);
                   if (congestion.cnp_within_ns == 0) throw InputError("the time must be above 0");
                 });
}

void add_range_flags(Command& command, analysis::Range& range) {
  using Bound = analysis::Range::Bound;
  command
      .option("--from", "PLACE",
              "A frame number, a time such as 1.5ms, a marker's text, or trigger",
              [&range](const auto& text) { range.from = Bound::parse(text); })
      .option("--to", "PLACE", "The last one to take",
              [&range](const auto& text) { range.to = Bound::parse(text); });
}

void conclude(const analysis::Outcome& outcome) {
  for (const std::string& notice : outcome.notices) report(notice);
  if (!outcome.damage.empty()) throw InputError(outcome.damage);
}

}  // namespace ibscope::cli
