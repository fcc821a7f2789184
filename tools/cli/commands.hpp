#pragma once

#include "command_line.hpp"

namespace ibscope::cli {

void add_record(Command& root);
void add_decode(Command& root);
void add_info(Command& root);
void add_trigger(Command& root);
void add_generate(Command& root);
void add_devices(Command& root);
void add_update(Command& root);
void add_bridge(Command& root);

}  // namespace ibscope::cli
