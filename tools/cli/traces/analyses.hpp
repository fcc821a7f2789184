#pragma once

#include <string_view>
#include <vector>

#include "analysis/reports/report.hpp"
#include "analysis/verify.hpp"

// Reports and rules by their names, for the commands, the shell and the viewer. All throw
// InputError.
namespace ibscope::cli {

const analysis::ReportType& report_named(std::string_view name);

// Takes a list such as "crc,length", or "all".
void add_rules(std::string_view names, std::vector<analysis::Rule>& rules);
// Takes a list such as "26=3,48=6", or "default" for each DSCP's top three bits. Later items win.
void add_dscp_priorities(std::string_view list, analysis::CongestionOptions& congestion);
// With neither rules nor scripts, it checks all rules.
analysis::Verdict verify_trace(trace::Reader& reader, const analysis::Options& options,
                               analysis::Verification verification = {});
// Prints the notices. Throws if the file was damaged, or a script had an error.
void conclude(const analysis::Verdict& verdict);

}  // namespace ibscope::cli
