#pragma once

#include <cstdint>
#include <optional>

#include "analysis/context.hpp"
#include "analysis/pairing/history.hpp"

namespace ibscope::analysis {

// What histories are judged against.
struct Circumstances {
  const Context& context;
  Progress now;
  std::uint64_t latency_ns = 0;  // The longest that is known to occur
};

// How well one flow's responses would answer another's requests, if the two were partners.
struct Fit {
  // Of spans of time.
  struct Timing {
    void add(std::uint64_t from_ns, std::uint64_t to_ns);
    [[nodiscard]] double variance() const { return count != 0 ? squares / count : 0; }

    int count = 0;
    double mean = 0;
    double squares = 0;  // Of the distances from the mean
    std::uint64_t longest_ns = 0;
  };

  // Either history may be empty, for a flow that has no partner in the trace. `back` is the
  // direction in which the requests would be answered.
  static Fit of(const History& requester, const History& responder, std::uint8_t back,
                const Circumstances& circumstances);

  int explained = 0;  // Responses to requests that were seen
  int faults = 0;     // Responses that no healthy link could carry
  int unasked = 0;    // Responses to a request that was not seen, though it should have been
  int unanswered = 0;
  double oddity = 0;  // Of what is allowed but rare, as the negative logarithm of its odds
  Timing latency;
  Timing turnaround;  // From a response to the requester's next request
};

}  // namespace ibscope::analysis
