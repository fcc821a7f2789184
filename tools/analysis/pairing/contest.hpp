#pragma once

#include <memory>
#include <vector>

#include "analysis/pairing/fit.hpp"
#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// Runs of two hosts whose PSNs overlap, so that any on one side could be the partner of any on the
// other.
struct Contest {
  // With more on one side, and no UDP ports to divide them by, none is paired.
  static constexpr std::size_t kMostRivals = 512;

  struct Pair {
    Run* one;
    Run* other;
    bool is_beyond_doubt;  // Any other partner would put faults into the trace
  };

  static std::vector<Contest> among(const HostPair& hosts);

  // Gives each run its partner and its rivals. Returns the pairs that have no rivals.
  [[nodiscard]] std::vector<Pair> decide(const Context& context, const Progress& now) const;

  [[nodiscard]] bool is_crowded() const {
    return std::max(sides[0].size(), sides[1].size()) > kMostRivals;
  }

  Sides sides;
};

}  // namespace ibscope::analysis
