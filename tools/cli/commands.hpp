#pragma once

#include <span>

#include "command_line.hpp"

namespace ibscope::cli {

void add_record(Command& root);
void add_decode(Command& root);
void add_info(Command& root);
void add_report(Command& root);
void add_verify(Command& root);
void add_export(Command& root);
// mark, comment and assign.
void add_annotations(Command& root);
void add_fields(Command& root);
void add_fabric(Command& root);
void add_view(Command& root);
void add_extcap(Command& root);
void add_trigger(Command& root);
void add_probe(Command& root);
void add_dissector(Command& root);
void add_generate(Command& root);
void add_shell(Command& root);
void add_devices(Command& root);
void add_update(Command& root);
void add_self_test(Command& root);
void add_support(Command& root);
void add_bridge(Command& root);

// Wireshark runs the program with flags of its own and no command.
bool is_called_by_wireshark(std::span<char*> arguments);
void add_wireshark_flags(Command& root);

}  // namespace ibscope::cli
