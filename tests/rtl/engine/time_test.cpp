#include <algorithm>
#include <string>

#include "rtl/eth/frames.hpp"
#include "rtl/ib/lane_script.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

void expect_stamps(const Capture& capture, const Packets& sent, double within_ns) {
  const auto packets = capture.packets();
  ASSERT_EQ(packets.size(), sent.size());
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const auto late_ns = static_cast<std::int64_t>(packets[i].time_ns - sent[i].time_ns);
    ASSERT_LE(std::abs(late_ns), within_ns) << "packet " << i;
  }
}

void expect_times(const Capture& capture, const Packets& sent, double within_ns) {
  expect_same(capture.packets(), sent);
  expect_stamps(capture, sent, within_ns);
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

// Gaps of all lengths, from the shortest that the link allows.
Packets with_random_gaps(Packets packets, Random& random, std::uint64_t packet_ns) {
  std::uint64_t time_ns = packets.front().time_ns;
  for (Packet& packet : packets) {
    packet.dir = static_cast<std::uint8_t>(random.below(2));
    packet.time_ns = time_ns += packet_ns + random.below(packet_ns << random.below(12));
  }
  return packets;
}

std::uint64_t cycles_to_record(Rig& rig, const Packets& sent, double within_ns) {
  rig.open(sent);
  rig.device->configure(rig.settings);
  const std::uint64_t before = rig.bench->core_cycles();
  rig.device->arm();
  const Capture capture = drain(*rig.device);
  expect_stamps(capture, sent, within_ns);
  EXPECT_TRUE(std::ranges::is_sorted(capture.records, {}, &Saved::time_ns));
  return rig.bench->core_cycles() - before;
}

TEST(Time, AGapCostsFewCyclesAndEachPacketKeepsItsTime) {
  for (const std::uint64_t seed : seeds(6)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    Rig rig(seed);
    rig.link.speed.rate = kRates[seed % 3];
    rig.settings.trigger = trigger::Program::parse("dir == 0 then dir == 1 within 1us");
    const std::uint64_t symbol_ns = rig.link.speed.symbol_ns();
    const Packets sent = with_random_gaps(numbered(300, 0), random, 12 * symbol_ns);
    // A skip set may hold a packet up.
    EXPECT_LT(cycles_to_record(rig, sent, 5.0 * static_cast<double>(symbol_ns)), 16 * sent.size());

    EthernetRig other(seed % 4 == 3 ? ethernet::kMacGbps : kLaneRates[seed % 4], seed);
    const Packets frames =
        with_random_gaps(Packets(300, roce_frame(60, 0)), random, other.wire_ns(80));
    EXPECT_LT(cycles_to_record(other, frames, 2 + static_cast<double>(other.wire_ns(0))),
              1000 + 20 * frames.size());
  }
}

// Each burst is too fast for the engine, which needs the gaps to catch up.
TEST(Time, GapsAfterBurstsStayLongEnoughToLoseNothing) {
  sim::TrafficOptions credits{.packets = 6'000, .weights = {}};
  credits.weights[sim::kCredit] = 1;
  Packets sent = generate_all(credits);
  for (std::size_t i = 0; i < sent.size(); ++i) {
    sent[i].dir = i % 2;
    sent[i].time_ns = credits.start_ns + i / 200 * 100'000 + i % 200 * 4;
  }
  expect_same(Rig().record(sent).packets(), sent);
}

TEST(Time, ThePanelChangesAtItsTimeBetweenPackets) {
  const Packets sent = numbered(60, 0, 10'000);
  Rig rig;
  for (std::uint8_t i = 1; i < 50; ++i) rig.board.pins.push_back({i * 11'111ULL, Kind::kInput, i});
  const Capture capture = rig.record(sent);
  expect_stamps(capture, sent, 20);
  const std::vector<Saved> changes = capture.of(Kind::kInput);
  ASSERT_EQ(changes.size(), rig.board.pins.size());
  for (std::size_t i = 0; i < changes.size(); ++i)
    EXPECT_LE(changes[i].time_ns - capture.status.start_time_ns - rig.board.pins[i].time_ns, 72U);
}

// If the sequencer were still behind after the silence, the burst would overflow the buffers.
TEST(Time, ARepeatingTimeOutActsAtEachDeadlineInFewCycles) {
  for (const std::uint64_t period_ns : {1'000'000, 200}) {
    Packets sent = numbered(3'000, 0, 20);
    for (std::size_t i = 1; i < sent.size(); ++i) sent[i].time_ns += 3'000 * period_ns;
    Rig rig;
    rig.settings.trigger = trigger::Program::parse("state a { after " + std::to_string(period_ns) +
                                                   "ns -> pulse output 0, goto a }");
    const Capture capture = rig.record(sent);
    expect_times(capture, sent, 20);
    const std::vector<Saved> pulses = capture.of(Kind::kOutput);
    ASSERT_EQ(
        pulses.size(),
        (capture.status.stop_time_ns.value_or(0) - capture.status.start_time_ns - 1) / period_ns);
    for (std::size_t i = 0; i < pulses.size(); ++i)
      ASSERT_EQ(pulses[i].time_ns, capture.status.start_time_ns + (i + 1) * period_ns);
    if (period_ns > 1000) {
      EXPECT_LT(rig.bench->core_cycles(), 5 * pulses.size() + 2 * sent.size());
    }
  }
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
