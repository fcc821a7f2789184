#pragma once

#include <array>
#include <vector>

#include "analysis/pairing/fit.hpp"
#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// Two runs that may be partners.
struct Candidate {
  std::array<std::size_t, 2> places;  // On the two sides
  int explained = 0;
  int faults = 0;
  int blame = 0;      // Beyond what the two have without a partner
  double oddity = 0;  // The same
  // By the side that responds.
  std::array<Fit::Timing, 2> latency;
  std::array<Fit::Timing, 2> turnaround;
};

// Adds to each one's oddity what shows only beside the others: how steady its timing is, and
// whether its UDP ports agree.
void add_odds(std::vector<Candidate>& candidates, const Sides& sides);

}  // namespace ibscope::analysis
