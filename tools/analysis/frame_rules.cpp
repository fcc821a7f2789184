#include "analysis/frame_rules.hpp"

#include <fmt/core.h>

namespace ibscope::analysis {
namespace {

using protocol::Header;
using protocol::Subject;

Rule rule_of(hw::Error error) {
  using enum hw::Error;
  if (error == kLength) return Rule::kLength;
  return error == kIcrc || error == kVcrc || error == kLpcrc ? Rule::kCrc : Rule::kSymbols;
}

// Counts the rules that can judge this one.
void count_checks(Context& context, const Subject& subject, const trace::Entry& entry,
                  bool is_recording) {
  const Record& record = subject.record;
  if (is_recording || record.bytes.size() == record.original_length) {
    context.count(Rule::kCrc);
  } else {
    context.cannot_check(Rule::kCrc, "the capture has cut the CRCs off");
  }
  if (record.carrier == Carrier::kInfiniband && entry.link_type == trace::kLinkTypeErf) {
    context.count(Rule::kSymbols);
  } else {
    context.cannot_check(Rule::kSymbols, "such a capture does not show symbols");
  }
  if (is_recording || record.bytes.size() == record.original_length ||
      record.bytes.size() >= subject.layout.offset(Header::kPayload))
    context.count(Rule::kLength);
}

}  // namespace

void check_frame(Context& context, const Subject& subject, const trace::Entry& entry,
                 bool is_recording) {
  const Record& record = subject.record;
  if (record.carrier == Carrier::kUpli) {
    context.count(Rule::kSymbols);
    if (record.errors != 0) {
      context.listener.finding(
          {Rule::kSymbols, context.frame, record.time_ns, "a signal is X or Z", true});
    }
    return;
  }
  if (record.is_packet() && record.carrier != Carrier::kOther)
    count_checks(context, subject, entry, is_recording);
  for (std::size_t bit = 0; record.errors >> bit != 0; ++bit) {
    if ((record.errors >> bit & 1) == 0) continue;
    context.listener.finding({rule_of(static_cast<hw::Error>(bit)), context.frame, record.time_ns,
                              fmt::format("{} error{}", hw::kErrorNames[bit],
                                          record.is_packet() ? "" : " between packets"),
                              true});
  }
}

}  // namespace ibscope::analysis
