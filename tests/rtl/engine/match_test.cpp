#include <algorithm>

#include "ibscope/error.hpp"
#include "rtl/rig.hpp"
#include "support/random_expression.hpp"

namespace ibscope::testing {
namespace {

// Some packets lose their tail, so that headers are cut at every place.
Packets awkward_traffic(std::uint64_t seed, Random& random) {
  auto traffic = varied_traffic(seed, 150);
  traffic.fault_share = 0.1;
  Packets packets = generate_all(traffic);
  for (Packet& packet : packets) {
    if (random.chance(0.15)) packet.bytes.resize(random.below(packet.bytes.size()));
  }
  return packets;
}

// What the hardware keeps and marks is what the host's evaluator says of an unfiltered run.
TEST(Match, RandomExpressionsAgreeWithTheEvaluator) {
  int fitted = 0;
  int selective = 0;
  for (const std::uint64_t seed : seeds(30)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    const Packets sent = awkward_traffic(seed, random);
    Rig rig(seed);
    rig.link.timing = sim::Timing::kPacked;
    const Capture whole = rig.record(sent);
    for (int round = 0; round < 12; ++round) {
      rig.trigger_on(random_expression(random, sent, round % 4));
      rig.drop(random_expression(random, sent, round % 4));
      SCOPED_TRACE("--when '" + rig.settings.trigger->text + "' --drop '" +
                   rig.settings.drop->text + "'");
      try {
        rig.device->configure(rig.settings);
      } catch (const InputError&) {
        continue;
      }
      ++fitted;
      std::vector<Saved> expected;
      bool fired = false;
      for (Saved record : whole.packets()) {
        const Record view = record.view();
        const protocol::Subject subject(view);
        record.trigger = !fired && rig.settings.trigger->matches(subject);
        fired |= record.trigger;
        if (record.trigger || !rig.settings.drop->matches(subject)) expected.push_back(record);
      }
      const Capture capture = rig.run();
      // An ordered set before the first packet may take the trigger.
      if (const auto marked = capture.trigger(); marked && !marked->view().is_packet()) {
        const Record view = marked->view();
        EXPECT_TRUE(rig.settings.trigger->matches(protocol::Subject(view)));
        continue;
      }
      std::vector<Saved> kept = capture.packets();
      for (Saved& record : kept) record.time_ns = 0;
      for (Saved& record : expected) record.time_ns = 0;
      ASSERT_EQ(kept, expected);
      EXPECT_EQ(capture.status.dropped, sent.size() - expected.size());
      selective += expected.size() > 1 && expected.size() < sent.size();
    }
  }
  EXPECT_GT(selective, fitted / 2);
  EXPECT_GT(fitted, static_cast<int>(seeds(30).size()) * 9);
}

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
