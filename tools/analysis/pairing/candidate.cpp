#include "analysis/pairing/candidate.hpp"

#include <algorithm>
#include <cmath>

namespace ibscope::analysis {
namespace {

constexpr double kOddsOfEqualPorts = 20;
// Latencies are not independent of each other, so more of them prove no more.
constexpr int kMostLatencies = 32;
// Where requesters do not wait for answers, one's variance may be so many times another's by
// chance.
constexpr double kChanceInTurnaround = 16;
// Less than this may be the rounding of time stamps.
constexpr double kLeastJitterNs = 500;

// A responder's latency is steadier with its partner than with a QP that sends at other times.
// So is the time to the next request, if the requester waits for its answers.
// If the QPs always take turns in the same order, it is as steady with each, and proves nothing.
void add_odds_of_timing(std::vector<Candidate>& candidates, const Sides& sides,
                        std::array<Fit::Timing, 2> Candidate::*timings, double chance) {
  const auto jitter = [](const Fit::Timing& timing) {
    return timing.variance() + kLeastJitterNs * kLeastJitterNs;
  };
  for (const std::size_t side : {0, 1}) {
    std::vector<int> most(sides[side].size());
    for (const Candidate& one : candidates)
      most[one.places[side]] = std::max(most[one.places[side]], (one.*timings)[side].count);
    std::vector<const Fit::Timing*> steadiest(sides[side].size());
    for (const Candidate& one : candidates) {
      const Fit::Timing*& kept = steadiest[one.places[side]];
      if (4 * (one.*timings)[side].count >= 3 * most[one.places[side]] &&
          (kept == nullptr || jitter((one.*timings)[side]) < jitter(*kept)))
        kept = &(one.*timings)[side];
    }
    for (Candidate& one : candidates) {
      const Fit::Timing& other = *steadiest[one.places[side]];
      const int count = std::min({(one.*timings)[side].count, other.count, kMostLatencies});
      one.oddity += std::max(count - 2, 0) / 2.0 *
                    std::max(0.0, std::log(jitter((one.*timings)[side]) / jitter(other) / chance));
    }
  }
}

// Most RoCE stacks give both ways of a connection one source port, but not all. So ports count
// only if most responders have a namesake, and nothing else speaks against any of those.
void add_odds_of_ports(std::vector<Candidate>& candidates, const Sides& sides) {
  const auto share_port = [&sides](const Candidate& candidate) {
    const Run& one = *sides[0][candidate.places[0]];
    const Run& other = *sides[1][candidate.places[1]];
    return one.udp_port && one.udp_port == other.udp_port && &one != &other;
  };
  std::array<std::vector<bool>, 2> fits_namesake{std::vector<bool>(sides[0].size()),
                                                 std::vector<bool>(sides[1].size())};
  for (const Candidate& one : candidates) {
    if (share_port(one)) fits_namesake[0][one.places[0]] = fits_namesake[1][one.places[1]] = true;
  }
  int votes = 0;
  for (const std::size_t side : {0, 1}) {
    for (std::size_t place = 0; place < sides[side].size(); ++place) {
      if (!sides[side][place]->history.responses.empty())
        votes += fits_namesake[side][place] ? 1 : -3;
    }
  }
  if (votes <= 0) return;
  for (Candidate& one : candidates)
    one.oddity += share_port(one) ? -kOddsOfEqualPorts : kOddsOfEqualPorts;
}

}  // namespace

void add_odds(std::vector<Candidate>& candidates, const Sides& sides) {
  add_odds_of_timing(candidates, sides, &Candidate::latency, 1);
  add_odds_of_timing(candidates, sides, &Candidate::turnaround, kChanceInTurnaround);
  add_odds_of_ports(candidates, sides);
}

}  // namespace ibscope::analysis
