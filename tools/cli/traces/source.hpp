#pragma once

#include "capture/selection.hpp"
#include "command_line.hpp"

// What the commands that read a trace have in common.
namespace ibscope::cli {

using capture::Source;

// FILE, --card, --assign and --ignore-errors.
void add_source_flags(Command& command, Source& source);
// --cnp-within.
void add_cnp_flag(Command& command, analysis::CongestionOptions& congestion);
// --from and --to.
void add_range_flags(Command& command, analysis::Range& range);

// Prints the notices. Throws InputError if the file was damaged.
void conclude(const analysis::Outcome& outcome);

}  // namespace ibscope::cli
