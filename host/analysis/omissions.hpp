#pragma once

#include <string>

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

}  // namespace ibscope::analysis
