#include <gmock/gmock.h>

#include "analysis/traffic.hpp"

namespace ibscope::testing {
namespace {

// An empty send has 24 bytes without its VCRC, and a block has 64.
TEST(Credits, FollowWhatASenderHasLeft) {
  const Step start = flow_control(0, 0, 0);
  // The blocks left after each send of direction 0, and a ! where that is too few for another.
  const struct {
    const char* name;
    Steps steps;
    std::string left;
    std::vector<std::string> findings;
  } cases[] = {
      {"unknown without the sender's count", {flow_control(1, 0, 9), send(1)}, "? "},
      {"unknown without a limit", {start, send(1)}, "? "},
      {"a block that is begun counts whole",
       {start, flow_control(1, 0, 9), send(1, 40), send(2, 44)},
       "8 6 "},
      {"the counters wrap", {flow_control(0, 4094, 0), flow_control(1, 0, 6), send(1, 200)}, "4 "},
      {"starved for the largest packet so far",
       {start, flow_control(1, 0, 8), send(1, 200), send(2)},
       "4 3! "},
      {"a copy takes nothing", {start, flow_control(1, 0, 1), send(1), send(1)}, "0! "},
      {"an overrun, and then a new limit",
       {start, flow_control(1, 0, 1), send(1, 100), flow_control(1, 0, 9), send(2)},
       "-1! 6 ",
       {"credit_overrun in frame 3"}},
  };
  for (const auto& [name, steps, left, findings] : cases) {
    const Analysed trace(steps);
    std::string found;
    for (const analysis::Credit& credit : trace.credits) {
      if (credit.spent == 0) continue;
      found += credit.blocks ? std::to_string(*credit.blocks) : "?";
      found += credit.starved ? "! " : " ";
    }
    EXPECT_EQ(found, left) << name;
    EXPECT_EQ(trace.findings, findings) << name;
  }
}

}  // namespace
}  // namespace ibscope::testing
