#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <string>
#include <vector>

#include "analysis/listener.hpp"
#include "analysis/omissions.hpp"

namespace ibscope::analysis {

struct Options {
  Levels levels = 0;     // Those whose rows are wanted
  bool describe = true;  // Rows get their detail and decoded text, and come in the trace's order
  // Otherwise a message's row may lack the bytes of its first packet, and so their fields.
  bool keeps_headers = true;
  bool follows_credits = true;  // Otherwise none are told, and their rule is not checked
  // Packets with errors count, though their receiver would discard them.
  bool ignore_errors = false;
  Assignments assignments;                     // They win over the trace's own
  std::function<bool()> goes_on;               // Asked at each entry, if there is one
  std::optional<double> link_bits_per_second;  // Of data. It wins over what the trace says
  CongestionOptions congestion;
  std::function<bool(std::uint64_t frame)>
      counts;  // Towards its connection's totals; by default all do
};

struct Outcome {
  [[nodiscard]] bool has(hw::Protocol protocol) const {
    return protocols[static_cast<std::size_t>(protocol)];
  }

  std::string damage;                // Why the file could not be read to its end
  std::vector<std::string> notices;  // What the user should know to judge the result
  // For each rule: how many things it judged; why it judged none, if that is known; and a
  // decoder's reason why its findings mean nothing in this trace, if there is one.
  std::array<std::uint64_t, kRuleNames.size()> checked{};
  std::array<std::string, kRuleNames.size()> unchecked;
  std::array<std::string, kRuleNames.size()> blind;
  Omissions omissions;
  std::bitset<16> protocols;  // Those that the trace has packets of. RoCE counts as InfiniBand
  std::uint64_t foreign = 0;  // Frames of none of them
};

// Decodes a trace in one pass and in bounded memory. The reader may run as a trace::ReadAhead, so
// the listener and the options' functions must leave it alone.
Outcome analyse(trace::Reader& reader, const Options& options, Listener& listener);

// Throws InputError if the trace has frames, and none that a verdict could be about.
void require_understood_frames(const Outcome& outcome, const trace::Reader& reader);

}  // namespace ibscope::analysis
