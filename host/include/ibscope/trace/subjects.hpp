#pragma once

#include <optional>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// Gives each entry with its place in the trace, until `visit` returns false. Times count from the
// first frame; what comes before it counts from the first event.
template <typename Visitor>
void for_each_subject(Reader& reader, Visitor visit) {
  std::optional<std::uint64_t> first_ns;
  std::optional<std::uint64_t> previous_frame_ns;
  while (const Entry* const entry = reader.next()) {
    const Record& record = entry->record;
    if (!first_ns || (record.is_packet() && !previous_frame_ns)) first_ns = record.time_ns;
    protocol::Subject subject(record);
    subject.frame = entry->frame;
    subject.comment = entry->comment;
    subject.first_frame_ns = *first_ns;
    subject.previous_frame_ns = previous_frame_ns.value_or(*first_ns);
    if (!visit(subject)) return;
    if (record.is_packet()) previous_frame_ns = record.time_ns;
  }
}

}  // namespace ibscope::trace
