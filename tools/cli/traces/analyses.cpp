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

void add_dscp_priorities(std::string_view list, analysis::CongestionOptions& congestion) {
  using analysis::kCodePoints;
  using analysis::kPriorities;
  for (const std::string_view item : split(list, ',')) {
    const auto parts = split(item, '=');
    if (parts.size() == 2) {
      congestion.priorities[parse_between(parts[0], 0, kCodePoints - 1)] =
          static_cast<std::uint8_t>(parse_between(parts[1], 0, kPriorities - 1));
    } else if (lower_case(trim(item)) == "default") {
      for (std::size_t dscp = 0; dscp < kCodePoints; ++dscp)
        congestion.priorities[dscp] = static_cast<std::uint8_t>(dscp / (kCodePoints / kPriorities));
    } else {
      throw InputError(fmt::format("{} is not DSCP=PRIORITY or 'default'", in_quotes(item)));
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
