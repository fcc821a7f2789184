#pragma once

#include <functional>
#include <string_view>

#include "ibscope/trace/output_file.hpp"
#include "traces/selection.hpp"

namespace ibscope::cli {

// Writes a line for each packet or row that is selected. Without columns, Style::kTabs is for
// people.
analysis::Outcome write_listing(Selection& selection, Style style, trace::OutputFile& file);
// The same, but gives each line, with its line end, to a function.
using LineTaker = std::function<void(std::string_view line)>;
analysis::Outcome write_listing(Selection& selection, Style style, const LineTaker& take);

// Puts the file in its place. Of a damaged trace it keeps what there is, but replaces no file.
void finish_output(trace::OutputFile& file, analysis::Outcome outcome);

}  // namespace ibscope::cli
