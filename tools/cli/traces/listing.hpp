#pragma once

#include "ibscope/trace/output_file.hpp"
#include "traces/selection.hpp"

namespace ibscope::cli {

// Writes a line for each packet or row that is selected. Without columns, Style::kTabs is for
// people.
analysis::Outcome write_listing(Selection& selection, Style style, trace::OutputFile& file);

// Puts the file in its place. Of a damaged trace it keeps what there is, but replaces no file.
void finish_output(trace::OutputFile& file, analysis::Outcome outcome);

}  // namespace ibscope::cli
