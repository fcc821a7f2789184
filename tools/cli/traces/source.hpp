#pragma once

#include "capture/selection.hpp"
#include "command_line.hpp"

// What the commands that read a trace have in common.
namespace ibscope::cli {

using capture::Source;

// FILE, --assign and --ignore-errors.
void add_source_flags(Command& command, Source& source);
// --from and --to.
// --cnp-within.
void add_cnp_flag(Command& command, analysis::CongestionOptions& congestion);
void add_range_flags(Command& command, analysis::Range& range);

// Prints the notices. Throws InputError if the file was damaged.
void conclude(const analysis::Outcome& outcome);

}  // namespace ibscope::cli
