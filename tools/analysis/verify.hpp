#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/json.hpp"

namespace ibscope::analysis {

// What one rule or one script made of a trace.
struct Check {
  enum class Result : std::uint8_t { kPass, kFail, kSkipped, kError };
  static constexpr std::array<std::string_view, 4> kResultNames{"pass", "fail", "skipped", "error"};
  static constexpr std::size_t kMostListed = 1000;

  struct Failure {
    std::vector<std::uint64_t> frames;
    std::string message;  // Not yet made printable
  };

  void fail(Failure failure);

  std::string name;
  Result result = Result::kPass;
  std::uint64_t checked = 0;
  std::uint64_t failure_count = 0;
  std::vector<Failure> failures;  // The first that were found, by frame
  std::string why;                // It was skipped, or is in error
};

struct Verification {
  std::vector<Rule> rules;
  std::vector<ScriptText> scripts;
  bool trusted = false;
};

struct Verdict {
  [[nodiscard]] bool passed() const;
  [[nodiscard]] Json json() const;

  std::vector<Check> checks;
  Outcome outcome;
};

// Why the rule's findings mean nothing in this trace; empty if they do mean something.
std::string why_blind(Rule rule, const Outcome& outcome);
inline bool is_blind(Rule rule, const Outcome& outcome) {
  return !why_blind(rule, outcome).empty();
}

// Throws InputError for a script that cannot be loaded.
Verdict verify(trace::Reader& reader, Options options, const Verification& verification);

}  // namespace ibscope::analysis
