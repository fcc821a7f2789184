#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analysis/json.hpp"
#include "capture/case_runner.hpp"

namespace ibscope::capture {

// What `ibscope trigger test` prints and writes.
struct CaseReport {
  // One line, and another with the cause unless the case has passed.
  static std::string text_of(const CaseResult& result);

  [[nodiscard]] std::size_t count(CaseResult::Verdict verdict) const;
  // What follows the results: the parts that no case reached, and the counts.
  [[nodiscard]] std::string conclusion() const;
  [[nodiscard]] analysis::Json json() const;
  [[nodiscard]] std::string junit() const;

  const std::vector<CaseResult>& results;
  const std::deque<TriggerCoverage>& coverage;
};

}  // namespace ibscope::capture
