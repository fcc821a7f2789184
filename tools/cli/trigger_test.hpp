#pragma once

#include "command_line.hpp"

namespace ibscope::cli {

// Adds `test` to the command `trigger`.
void add_trigger_test(Command& trigger);

}  // namespace ibscope::cli
