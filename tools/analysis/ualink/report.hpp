#pragma once

#include "analysis/reports/report.hpp"

namespace ibscope::analysis {

std::unique_ptr<Report> ualink_report(const ReportOptions& options);
std::string ualink_text(const Json& report);

}  // namespace ibscope::analysis
