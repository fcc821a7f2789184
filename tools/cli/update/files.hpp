#pragma once

#include "command_line.hpp"

namespace ibscope::cli {

// keygen, pack and inspect.
void add_update_file_commands(Command& parent);

}  // namespace ibscope::cli
