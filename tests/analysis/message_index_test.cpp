#include "analysis/transport/message_index.hpp"

#include <gtest/gtest.h>

#include <set>

#include "analysis/transport/flow.hpp"
#include "random.hpp"

namespace ibscope::analysis {
namespace {

TEST(MessageIndex, AgreesWithASet) {
  Flow flow;
  Message message(flow, 0);
  MessageIndex index;
  std::set<Psn> expected;
  Random random(1);
  for (int step = 0; step < 10'000; ++step) {
    const auto psn = static_cast<Psn>(random.below(100));
    // It fills and drains by turns, and often loses its first.
    if (step / 300 % 2 == 0 && expected.insert(psn).second) {
      index.insert(psn, message);
    } else if (!expected.empty()) {
      const Psn gone = expected.contains(psn) ? psn : *expected.begin();
      index.erase(gone);
      expected.erase(gone);
    }
    ASSERT_TRUE(std::ranges::equal(index.items(), expected, {}, &MessageIndex::Item::first_psn));
    const auto sought = static_cast<Psn>(random.below(102)) - 1;
    ASSERT_EQ(index.count_up_to(sought), static_cast<std::size_t>(std::distance(
                                             expected.begin(), expected.upper_bound(sought))));
  }
}

}  // namespace
}  // namespace ibscope::analysis
