#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "analysis/listener.hpp"
#include "analysis/omissions.hpp"

namespace ibscope::analysis {

struct Options {
  Levels levels = 0;     // Those whose rows are wanted
  bool describe = true;  // Rows get their detail and decoded text, and come in the trace's order
  bool ignore_errors =
      false;                // Packets with errors count, though their receiver would discard them
  Assignments assignments;  // They win over the trace's own
  std::function<bool()> goes_on;  // Asked at each entry, if there is one
};

struct Outcome {
  std::string damage;                // Why the file could not be read to its end
  std::vector<std::string> notices;  // What the user should know to judge the result
  std::array<std::uint64_t, kRuleNames.size()> checked{};  // How often each rule had a say
  std::array<std::string, kRuleNames.size()> unchecked;    // Why it had none, if that is known
  Omissions omissions;
  std::uint64_t understood = 0;  // Frames of InfiniBand, RoCE or UALink
  std::uint64_t foreign = 0;     // All others
  bool has_upli = false;
  bool lacks_reset = false;  // Of UPLI, which tells how many credits there are only then
};

// Decodes a trace in one pass and in bounded memory.
Outcome analyse(trace::Reader& reader, const Options& options, Listener& listener);

// Throws InputError if the trace has frames, and none that a verdict could be about.
void require_understood_frames(const Outcome& outcome, const trace::Reader& reader);

}  // namespace ibscope::analysis
