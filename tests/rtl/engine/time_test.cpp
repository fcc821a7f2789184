#include <algorithm>

#include "rtl/ib/lane_script.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

void expect_times(const Capture& capture, const Packets& sent, double within_ns) {
  const auto packets = capture.packets();
  expect_same(packets, sent);
  for (std::size_t i = 0; i < packets.size() && i < sent.size(); ++i) {
    const auto late_ns = static_cast<std::int64_t>(packets[i].time_ns - sent[i].time_ns);
    ASSERT_LE(std::abs(late_ns), within_ns) << "packet " << i;
  }
}

TEST(Time, StampsAreRightToASymbol) {
  for (const std::uint64_t seed : seeds(12)) {
    SCOPED_TRACE(repeat_hint(seed));
    Rig rig(seed);
    rig.link.speed = {kRates[seed % 3], seed % 4 == 0 ? 1 : line::kLanes};
    // Short enough to meet no skip set, which would hold a packet up.
    const Packets sent = numbered(100, 0, 37 * rig.link.speed.symbol_ns() + 1);
    expect_times(rig.record(sent), sent, rig.link.speed.symbol_ns());
  }
}

TEST(Time, HoursOfIdleKeepExactTime) {
  constexpr std::uint64_t kHour = 3'600'000'000'000;
  for (const std::uint64_t spacing : {kHour + 1, 1000 * kHour + 12'345}) {
    const Packets sent = numbered(30, 8, spacing);
    expect_times(Rig().record(sent), sent, 4);
  }
}

TEST(Time, SimulatedIdleAgreesWithSkippedIdle) {
  const Packets sent = numbered(12, 8, 45'678);
  Rig rig;
  rig.link.skip_idle = false;
  const Capture capture = rig.record(sent);
  expect_times(capture, sent, 20);
  // Half a millisecond holds a skip set every 17.4 to 18.4 us, in each direction.
  EXPECT_NEAR(static_cast<double>(capture.of(Kind::kSkip).size()), 56, 3);
}

TEST(Merge, ShortPacketsWaitForALongOneThatBeganEarlier) {
  for (const std::uint64_t seed : seeds(6)) {
    SCOPED_TRACE(repeat_hint(seed));
    Rig rig(seed);
    rig.link.speed.rate = kRates[seed % 3];
    rig.link.timing = sim::Timing::kFlood;
    Packets sent;
    const Packets small = numbered(900, 0);
    for (std::size_t i = 0; i < small.size(); ++i) {
      if (i % 150 == 0) sent.push_back(numbered(2, 4096)[seed % 2]);
      sent.emplace_back(small[i]).dir = (seed + 1) % 2;
    }
    const Capture capture = rig.record(sent);
    EXPECT_TRUE(std::ranges::is_sorted(capture.records, {}, [](const Saved& record) {
      return std::pair(record.time_ns, record.dir);
    }));
    for (const int dir : {0, 1})
      expect_same(in_direction(capture.packets(), dir), in_direction(sent, dir));
  }
}

TEST(Merge, DirectionZeroWinsATie) {
  LaneScript script;
  script.train();
  for (const Packet& packet : numbered(9, 0)) script.send(packet);
  for (sim::LaneRow& row : script.idle(20).rows) std::copy_n(row.begin(), 4, row.begin() + 4);
  const auto packets = Rig().record(script.rows).packets();
  ASSERT_EQ(packets.size(), 18U);
  for (std::size_t i = 0; i < packets.size(); i += 2) {
    EXPECT_EQ(packets[i].time_ns, packets[i + 1].time_ns);
    EXPECT_EQ(packets[i].dir, 0);
  }
}

}  // namespace
}  // namespace ibscope::testing
