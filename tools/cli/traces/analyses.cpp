#include "traces/analyses.hpp"

#include "traces/source.hpp"

namespace ibscope::cli {

const analysis::ReportType& report_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const analysis::ReportType& type : analysis::reports()) names.push_back(type.name);
  return analysis::reports()[parse_choice(name, names)];
}

void add_rules(std::string_view names, std::vector<analysis::Rule>& rules) {
  for (const std::string_view name : split(names, ',')) {
    const bool is_all = lower_case(name) == "all";
    for (std::size_t i = 0; i < analysis::kRuleNames.size(); ++i) {
      const auto rule = static_cast<analysis::Rule>(i);
      if ((is_all || i == parse_choice(name, analysis::kRuleNames)) &&
          std::ranges::count(rules, rule) == 0)
        rules.push_back(rule);
    }
  }
}

analysis::Verdict verify_trace(trace::Reader& reader, const analysis::Options& options,
                               analysis::Verification verification) {
  if (verification.rules.empty() && verification.scripts.empty())
    add_rules("all", verification.rules);
  return analysis::verify(reader, options, verification);
}

void conclude(const analysis::Verdict& verdict) {
  conclude(verdict.outcome);
  for (const analysis::Check& check : verdict.checks) {
    if (check.result == analysis::Check::Result::kError) throw InputError(check.why);
  }
}

}  // namespace ibscope::cli
