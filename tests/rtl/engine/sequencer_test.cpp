#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

TEST(Sequencer, KeepsUpWithTheSmallestPacketsWhateverTheyDo) {
  auto traffic = sim::stream_of(30'000, 0);
  traffic.burst_length = 16;
  traffic.burst_interval = 128;
  for (const char* text :
       {"dir == 0 then nak within 1ns",
        "state a { on bth.psn != $p or link -> count n, remember p = bth.psn, goto b\n"
        "          on bth -> count n, remember p = bth.psn, goto b }\n"
        "state b { on bth or link -> count n, goto a  after 1us -> trigger }"}) {
    Rig rig;
    rig.link.speed.rate = hw::Rate::kQdr;
    rig.link.timing = sim::Timing::kFlood;
    rig.board.bus.stall_share = 0.2;
    rig.settings.trigger = trigger::Program::parse(text);
    const Capture capture = rig.record(generate_all(traffic));
    EXPECT_EQ(capture.status.recorded, traffic.packets);
    EXPECT_EQ(capture.status.counters[0],
              rig.settings.trigger->plain_counters().empty() ? 0 : traffic.packets);
  }
}

TEST(Sequencer, DrivesItsPins) {
  Rig rig;
  rig.link.skip_idle = false;
  rig.settings.trigger = trigger::Program::parse(
      "state s { on bth.psn == 0 -> set output 0, pulse output 3\n"
      "          on bth.psn == 1 -> pulse output 0\n"
      "          on bth.psn == 2 -> clear output 0, set output 2 }");
  rig.open(numbered(3, 0, 1000));
  rig.device->configure(rig.settings);
  rig.device->arm();
  std::vector<std::pair<int, unsigned>> stretches;
  for (int cycle = 0; cycle < 500; ++cycle) {
    rig.bench->run_cycles(1);
    if (stretches.empty() || stretches.back().first != rig.bench->outputs())
      stretches.emplace_back(rig.bench->outputs(), 0);
    ++stretches.back().second;
  }
  std::vector<int> levels;
  levels.reserve(stretches.size());
  for (const auto& stretch : stretches) levels.push_back(stretch.first);
  ASSERT_EQ(levels, (std::vector{0, 9, 1, 0, 1, 4}));
  EXPECT_EQ(stretches[1].second, hw::kPulseCycles);
  EXPECT_EQ(stretches[3].second, hw::kPulseCycles);
}

// If the bench stepped past the deadlines, their time-outs would pile up in front of the packets.
TEST(Sequencer, HoldsTheTimeStepBackWhileAnInputIsOnItsWay) {
  Packets sent = numbered(4000, 0);
  for (std::size_t i = 1; i < sent.size(); ++i) sent[i].time_ns += 2'000'000;
  Rig rig;
  // The first change comes with a skip set, which itself holds the step back.
  rig.board.pins = {{100'000, Kind::kInput, 1}, {105'000, Kind::kInput, 2}};
  rig.settings.trigger = trigger::Program::parse(
      "state off { on ext == 2 -> goto ticking } state ticking { after 1us -> pulse output 0, goto "
      "ticking }");
  const Capture capture = rig.record(sent);
  EXPECT_EQ(capture.status.recorded, sent.size());
  EXPECT_GT(capture.of(Kind::kOutput).size(), 1800U);
}

// While a long packet is open, the merge holds back all that began later.
TEST(Sequencer, InputsThatOverflowTheirQueueAreCounted) {
  constexpr std::uint64_t kChanges = 1500;
  Rig rig;
  rig.link.speed.lanes = 1;
  for (std::uint64_t i = 0; i < kChanges; ++i) {
    rig.board.pins.push_back({2000 + 12 * i, Kind::kInput, static_cast<std::uint8_t>(1 + i % 255)});
  }
  const Capture capture = rig.record(numbered(2, 8000, 40'000));
  std::uint64_t missed = 0;
  for (const Saved& gap : capture.of(Kind::kGap)) missed += gap.gap.others;
  EXPECT_GT(missed, 0U);
  EXPECT_EQ(capture.of(Kind::kInput).size() + missed, kChanges);
  EXPECT_EQ(capture.packets().back().ext, rig.board.pins.back().ext);
}

TEST(Segments, HundredsInARowOnASlowBus) {
  const Packets sent = numbered(1000, 0);
  Rig rig;
  rig.link.timing = sim::Timing::kPacked;
  rig.board.bus = {.latency_ns = 100, .stall_share = 0.3};
  rig.trigger_on("bth");
  rig.settings.segments = 1000;
  rig.settings.packet_limit = 400;
  const Capture capture = rig.record(sent);
  expect_same(capture.packets(), {sent.begin(), sent.begin() + 400});
  EXPECT_EQ(capture.status.triggers, 400U);
}

TEST(Segments, TriggersThatOutrunAStalledBusAreCountedAsLost) {
  const Packets sent = numbered(60, 4000);
  Rig rig;
  rig.link.timing = sim::Timing::kPacked;
  rig.board.bus = {.stall_share = 0.9, .stall_ns = 100'000};
  rig.trigger_on("bth");
  rig.settings.segments = 100;
  const Capture capture = rig.record(sent);
  EXPECT_GT(capture.lost(), 0U);
  EXPECT_EQ(capture.packets().size() + capture.lost(), sent.size());
  for (const Saved& packet : capture.packets()) expect_same({packet}, {sent.at(psn_of(packet))});
}

}  // namespace
}  // namespace ibscope::testing
