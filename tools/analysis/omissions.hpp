#pragma once

#include <string>
#include <string_view>

#include "analysis/json.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::analysis {

// How a trace differs from what the link carried, beyond what its gap records mark. Each member is
// empty, or the reason in plain words.
struct Omissions {
  std::string data_packets;  // Some are missing
  std::string link_packets;  // Some are missing
  std::string order;         // The order between the two directions is not the link's
};

// As far as the trace has been read. Some files tell only at their end.
Omissions omissions_of(const trace::Metadata& metadata);

// The same as bits, for a trace that is made of this one. Where there is a summary, it settles what
// the filters did.
Omitted omitted_in(const trace::Metadata& metadata);
Omitted omitted_without_summary(const trace::Metadata& metadata);
// A replay has no gap records either.
Omitted omitted_in_a_replay_of(const trace::Metadata& metadata);

// Whether the run's summary says that the trace has all that a bus did since its reset.
bool starts_at_reset(const Json& summary);

}  // namespace ibscope::analysis
