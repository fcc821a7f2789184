#pragma once

#include <string>
#include <vector>

namespace ibscope::cli {

// Writes the trace that `ibscope generate FLAGS -o PATH` would, and prints no summary.
void generate_trace(std::vector<std::string> flags, const std::string& path);

}  // namespace ibscope::cli
