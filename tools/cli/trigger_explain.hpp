#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/trace/reader.hpp"
#include "ibscope/trigger/program.hpp"
#include "json.hpp"

namespace ibscope::cli {

struct ExplainOptions {
  // Each step goes to one of these two, whichever is set.
  std::function<void(const std::string&)> take_text;
  std::function<void(const Json&)> take_json;
  std::function<bool()> goes_on;
  // What the trace says of itself at its end, for a trigger that fires before that.
  std::function<std::optional<trace::Metadata>()> survey;
};

struct Explanation {
  bool fired = false;
  Json outcome;                    // As `trigger explain --json` ends
  std::vector<std::string> lines;  // The same for people
  std::vector<std::string> notices;
};

// Runs a trigger over a trace, up to its first firing.
Explanation explain_trigger(const trigger::Program& program, trace::Reader& reader,
                            const ExplainOptions& options);

}  // namespace ibscope::cli
