#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

TEST(Match, OrderedSetsMatchOnlyWhenNamed) {
  const Packets sent = numbered(10, 0);
  Rig rig;
  rig.trigger_on("dir == 1 and not ack");
  EXPECT_EQ(psn_of(rig.record(sent).trigger().value()), 1U);

  rig.trigger_on("ts2 and dir == 1");
  rig.drop("ts1");
  const Capture capture = rig.record(sent);
  EXPECT_EQ(capture.trigger().value(), in_direction(capture.of(Kind::kTs2), 1).front());
  EXPECT_EQ(capture.status.trigger_time_ns, capture.trigger()->time_ns);
  EXPECT_TRUE(capture.of(Kind::kTs1).empty());
  EXPECT_EQ(capture.status.dropped, 0U);
}

TEST(Match, EveryComparatorGateAndTermWorks) {
  const Packets sent = numbered(70, 0);
  Rig rig;
  std::string terms = "bth.psn == 1";
  std::string gates = "dir == 1";
  for (int psn = 3; psn < 64; psn += 2) terms += " or bth.psn == " + std::to_string(psn);
  for (int psn = 1; psn < 32; psn += 2)
    gates += " and (link or bth.psn != " + std::to_string(psn) + ")";
  rig.drop(terms);
  EXPECT_EQ(rig.record(sent).status.dropped, 32U);
  rig.drop(gates);
  EXPECT_EQ(rig.record(sent).status.dropped, 35U - 16U);
}

TEST(Match, ReachesTheEndOfTheLongestPayload) {
  const Packets sent = numbered(4, 8164);
  Rig rig;
  rig.trigger_on("payload[8163] == 0xe5 and not payload[8164]");
  EXPECT_EQ(psn_of(rig.record(sent).trigger().value()), 2U);
}

}  // namespace
}  // namespace ibscope::testing
