#pragma once

#include "analysis/context.hpp"
#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// What became of the requests with one PSN, among a run and its rivals. That holds however they are
// paired.
struct Answers {
  static Answers among_rivals(const Run& requester, Psn psn, const Patience& patience,
                              const Context& context);

  [[nodiscard]] bool are_all_given() const { return sent != 0 && given >= sent; }
  [[nodiscard]] bool lack_one() const { return overdue > given; }

  bool may_be_sent = false;  // It may also be a PSN of a read whose MTU is unknown
  int sent = 0;
  int overdue = 0;  // Of those that were sent, so long ago that the answer must be there
  int given = 0;
};

}  // namespace ibscope::analysis
