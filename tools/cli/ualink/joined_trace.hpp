#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ibscope::cli {

// Joins recordings of a pod, each of which starts where the one before has ended, into the trace
// that a single recording would have given. Gives the number of frames at the end of each part.
std::vector<std::uint64_t> join_traces(const std::vector<std::string>& parts,
                                       const std::string& output);

}  // namespace ibscope::cli
