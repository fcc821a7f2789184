#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// Gives each entry with its place in the trace, until `visit` returns false. That takes the
// subject, or the subject and its entry.
//
// Times count from the first frame, so the events before it wait until it is read. If there is
// none, or they are too many to hold, they count from the first event.
template <typename Visitor>
void for_each_subject(Reader& reader, Visitor visit) {
  constexpr std::size_t kMostWaiting = 100'000;
  std::vector<Entry> waiting;
  std::optional<std::uint64_t> first_ns;
  std::optional<std::uint64_t> previous_frame_ns;
  const auto give = [&](const Entry& entry) {
    if (!first_ns) first_ns = entry.record.time_ns;
    protocol::Subject subject(entry.record);
    subject.frame = entry.frame;
    subject.comment = entry.comment;
    subject.first_frame_ns = *first_ns;
    subject.previous_frame_ns = previous_frame_ns.value_or(*first_ns);
    if (entry.record.is_packet()) previous_frame_ns = entry.record.time_ns;
    if constexpr (std::is_invocable_v<Visitor, const protocol::Subject&>) {
      return visit(subject);
    } else {
      return visit(subject, entry);
    }
  };
  const auto give_waiting = [&] { return std::ranges::all_of(std::exchange(waiting, {}), give); };

  try {
    while (const Entry* const entry = reader.next()) {
      if (!previous_frame_ns && entry->record.is_packet()) first_ns = entry->record.time_ns;
      if (!first_ns && waiting.size() < kMostWaiting) {
        waiting.push_back(*entry);
      } else if ((!waiting.empty() && !give_waiting()) || !give(*entry)) {
        return;
      }
    }
  } catch (const DamagedFile&) {
    give_waiting();
    throw;
  }
  give_waiting();
}

}  // namespace ibscope::trace
