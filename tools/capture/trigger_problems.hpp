#pragma once

#include <string>
#include <vector>

#include "ibscope/trigger/program.hpp"

namespace ibscope::capture {

// A line for each part of the trigger that can never act, such as an unreachable state.
std::vector<std::string> problems_of(const trigger::Program& program);

}  // namespace ibscope::capture
