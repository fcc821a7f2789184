#pragma once

#include <string>
#include <vector>

namespace ibscope::updates {

// Runs a program that is on the path, such as gcab. Throws IoError unless it succeeds.
void run_program(std::vector<std::string> words);

}  // namespace ibscope::updates
