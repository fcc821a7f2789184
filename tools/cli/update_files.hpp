#pragma once

#include "command_line.hpp"
#include "ibscope/update/image.hpp"
#include "json.hpp"

namespace ibscope::cli {

// The commands of `update` that need no device: keygen, pack and inspect.
void add_update_file_commands(Command& parent);

Json facts_json(const update::Facts& facts);

}  // namespace ibscope::cli
