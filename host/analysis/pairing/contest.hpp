#pragma once

#include <memory>
#include <vector>

#include "analysis/pairing/fit.hpp"
#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// Runs of two hosts whose PSNs overlap, so that any on one side could be the partner of any on the
// other.
struct Contest {
  // With more on one side, none is paired.
  static constexpr std::size_t kMostRivals = 1024;

  struct Pair {
    Run* one;
    Run* other;
    bool is_beyond_doubt;  // Any other partner would put faults into the trace
  };

  static std::vector<Contest> among(const HostPair& hosts);

  // Gives each run its partner and its rivals. Returns the pairs that have no rivals.
  [[nodiscard]] std::vector<Pair> decide(const Context& context, const Progress& now) const;

  Sides sides;
};

}  // namespace ibscope::analysis
