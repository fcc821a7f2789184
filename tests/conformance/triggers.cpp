// The meaning of the trigger language, with answers worked out from its definition.
#include "conformance/conformance.hpp"
#include "ibscope/protocol/builder.hpp"

namespace ibscope::testing {
namespace {

using device::Settings;
using hw::Mode;
using trigger::Program;

constexpr std::uint64_t kMicrosecond = 1000;

// A letter is a packet whose SLID is that letter, and a dot is silence. Each takes a microsecond.
// The PSN is the place in the text.
Packets spell(std::string_view text, std::uint64_t step_ns = kMicrosecond) {
  Packets packets;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '.') continue;
    auto builder = protocol::PacketBuilder::transport(protocol::kRcSendOnly, 100);
    builder.set(protocol::kLrhSlid, static_cast<unsigned>(text[i])).set(protocol::kBthPsn, i);
    packets.push_back(
        {.time_ns = sim::TrafficOptions{}.start_ns + i * step_ns, .bytes = builder.seal()});
  }
  return packets;
}

// Capital letters on their own stand for those packets.
Program program(std::string_view text) {
  std::string expanded;
  for (const char c : text) {
    expanded += c >= 'A' && c <= 'Z' ? "lrh.slid == " + std::to_string(c) : std::string(1, c);
  }
  return Program::parse(expanded);
}

Capture run(const DeviceUnderTest& target, const Script& script, const Settings& settings) {
  const auto device = target.open(script);
  device->configure(settings);
  device->arm();
  return drain(*device);
}

TEST_P(Conformance, SaysWhichKeyFiredAndHowOftenEachStateWasEntered) {
  const Settings settings{.trigger = program(R"(
      state s { on B -> goto s  on bth -> start t[lrh.slid], count bytes by frame.len
                after 2500ns since t -> trigger, goto u }
      state u {} state never {})")};
  const device::Status status = run(GetParam(), {spell("ACABAB")}, settings).status;
  EXPECT_EQ(status.trigger_key.value().text(), "t[lrh.slid=67]");
  EXPECT_EQ(status.state_entries, (std::vector<std::uint64_t>{2, 1, 0}));
  EXPECT_EQ(status.counters[0], 3U * 126);
  EXPECT_EQ(status.keys_lost, 0U);
}

TEST_P(Conformance, SequencesFireWhereTheirDefinitionSays) {
  constexpr int kNever = -1;
  const std::vector<std::tuple<const char*, const char*, int>> cases{
      {"A then B", "BACB", 3},
      {"A then A", "AA", 1},
      {"A or B then B", "BB", 1},
      {"3 times A", "ABABAA", 4},
      {"A then 2 times B then 2 times A", "ABABAA", 5},
      {"A then B within 2500ns", "A.B", 2},
      {"A then B within 2500ns", "A..B", kNever},
      {"A then B within 2500ns", "AA.B", kNever},
      {"A then B within 2500ns", "A..A.B", 5},
      {"A then 2 times B within 2500ns", "AB.BABB", 6},
      {"A then B then C within 1500ns", "A....BC", 6},
      {"A then B then C within 1500ns", "AB.CBC", kNever},
      {"3 times A within 2500ns", "AA.AAA", 5},
      {"3 times A within 3500ns", "A..A.AA", 6},
      {"3 times A within 3500ns", "A..A..AA.", kNever},
      {"2 times A within 1500ns then B", "A.AB.AAB", 7},
      {"state s { on B -> goto s on 3 times A within 4500ns -> trigger }", "AABA.AA", 6},
      {"state s { on exists n[lrh.slid] -> trigger on bth -> count n[lrh.slid] }", "ABCB", 3},
      {"state s { on n[lrh.slid] == 0 -> trigger on B -> clear n[lrh.slid] on C -> count "
       "n[lrh.slid] }",
       "ABAB", 3},
      {"state s { on bth.psn - $p[lrh.slid] > 2 -> trigger on bth -> remember p[lrh.slid] = "
       "bth.psn }",
       "ABABBBA", 6},
      {"state s { on n >= 3 -> trigger on A -> count n by 2 on B -> count n by -1 }", "BBABAB", 5},
      {"A then B restart on X", "AXBAB", 4},
      {"A then B restart on A", "AB", kNever},
      {"2 times A restart on X", "AXAA", 3},
      {"state s { on A -> count n  on B and n == 2 -> trigger }", "ABABAB", 3},
      {"state s { on A -> drop  on A or B -> trigger }", "AAB", 2},
      {"state s { on bth.psn > $next -> trigger  on A -> remember next = bth.psn + 1 }", "AAA.A",
       4},
      {"state s { on A -> remember id = lrh.slid, goto t } state t { on lrh.slid != $id -> trigger "
       "}",
       "BAAC", 3},
      {"state s { on A -> start t, goto u } state u { on B -> goto v }"
       "state v { on C -> trigger  after 3500ns since t -> restart }",
       "A..BCABC", 7}};
  for (const auto& [text, traffic, place] : cases) {
    const auto marked =
        run(GetParam(), {spell(traffic)}, {.mode = Mode::kEvent, .trigger = program(text)})
            .trigger();
    EXPECT_EQ(marked ? static_cast<int>(psn_of(*marked)) : kNever, place)
        << text << " on " << traffic;
  }
}

TEST_P(Conformance, AnEventIsInTimeUpToTheLastNanosecond) {
  const Script script{spell("A.B")};
  const auto device = GetParam().open(script);
  device->arm();
  const auto plain = drain(*device).packets();
  const std::uint64_t apart = plain.at(1).time_ns - plain.at(0).time_ns;
  // Timestamps differ a little from run to run, so each run is judged by its own.
  for (std::uint64_t limit = apart - 6; limit <= apart + 6; ++limit) {
    device->configure({.trigger = program("A then B within " + std::to_string(limit) + "ns")});
    device->arm();
    const auto packets = drain(*device).packets();
    EXPECT_EQ(packets.at(1).trigger, packets.at(1).time_ns - packets.at(0).time_ns <= limit);
  }
}

TEST_P(Conformance, ATimerFiresAtItsDeadlineEvenInHoursOfSilence) {
  constexpr std::uint64_t kHour = 3'600'000'000'000;
  const Settings settings{
      .mode = Mode::kEvent,
      .trigger =
          program("state s { on A -> goto t } state t { on B -> goto s after 90min -> trigger }")};
  const Capture capture = run(GetParam(), {spell("ABA.B", kHour)}, settings);
  EXPECT_EQ(capture.trigger().value().kind, Kind::kTimer);
  EXPECT_EQ(capture.status.trigger_time_ns, capture.packets().at(2).time_ns + 3 * kHour / 2);
  EXPECT_FALSE(run(GetParam(), {spell("ABA", kHour)}, settings).status.trigger_time_ns);
}

TEST_P(Conformance, APeriodicTimerMissesNoTickAndNoPacket) {
  const Packets sent = spell("A.A", 50'000'000);
  const Capture capture =
      run(GetParam(), {sent},
          {.trigger = program("state s { after 100us -> pulse output 1, goto s }")});
  expect_same(capture.packets(), sent);
  const auto ticks = capture.of(Kind::kOutput);
  ASSERT_EQ(ticks.size(), 1000U);
  EXPECT_EQ(ticks.back().time_ns, capture.status.start_time_ns + 100'000'000);
  EXPECT_EQ(ticks.back().output, (hw::OutputChange{0, 2}));
}

TEST_P(Conformance, DroppedPacketsReachTheSequencerAndKeptOnesAreCut) {
  const Packets sent = spell("ABCB");
  const Capture capture = run(
      GetParam(), {sent},
      {.trigger =
           program("drop A keep first 40 bytes "
                   "state s { on A -> goto t } state t { on C -> keep first 20 bytes, trigger }")});
  const auto packets = capture.packets();
  ASSERT_EQ(packets.size(), 3U);
  EXPECT_TRUE(packets[1].trigger);
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const auto& whole = sent[i + 1].bytes;
    EXPECT_EQ(packets[i].bytes, std::vector(whole.begin(), whole.begin() + (i == 1 ? 20 : 40)));
    EXPECT_EQ(packets[i].original_length, whole.size());
  }
}

TEST_P(Conformance, InputsAreEventsAndLevels) {
  const Script script{spell("A.........A.........A"),
                      true,
                      {{5000, Kind::kInput, 0x81},
                       {7000, Kind::kButton},
                       {15'000, Kind::kTriggerIn},
                       {16'000, Kind::kInput, 2}}};
  const std::vector<std::tuple<const char*, Kind, int>> cases{
      {"ext & 0x80", Kind::kInput, 0x81},
      {"A and ext == 0x81", Kind::kButton, 0x81},
      {"button then A", Kind::kDataPacket, 0x81},
      {"button then trigger_in then A", Kind::kDataPacket, 2}};
  for (const auto& [text, kind, ext] : cases) {
    const Saved marked =
        run(GetParam(), script, {.mode = Mode::kEvent, .trigger = program(text)}).trigger().value();
    EXPECT_EQ(std::pair(marked.kind, int{marked.ext}), std::pair(kind, ext)) << text;
  }
}

// A packet takes 144 bytes, so each window holds two before its trigger and two from it on.
TEST_P(Conformance, SegmentsHoldAWindowAroundEachTrigger) {
  const std::string quiet(700, 'B');
  const std::string traffic = quiet + "A" + quiet + "AA" + quiet;
  const auto psns = [&](std::uint32_t segments) {
    const Capture capture = run(GetParam(), {spell(traffic, 200)},
                                {.mode = Mode::kEvent,
                                 .buffer_bytes = segments * 640ULL,
                                 .trigger = program("A"),
                                 .segments = segments});
    std::string text;
    for (const Saved& record : capture.records) {
      if (record.kind == Kind::kEnd) text += "| ";
      if (record.view().is_packet())
        text += std::to_string(psn_of(record)) + (record.trigger ? "* " : " ");
    }
    return text;
  };
  EXPECT_EQ(psns(2), "698 699 700* 701 | 1399 1400 1401* 1402 | ");
  EXPECT_EQ(psns(9), "698 699 700* 701 | 1399 1400 1401* | 1402* 1403 1404 1405 | ");
}

TEST_P(Conformance, ANewProgramNeverFiresOnOldState) {
  const auto device = GetParam().open({spell("BAA")});
  device->configure({.trigger = program("state s { on A -> count n, remember v = lrh.dlid, start "
                                        "t, set output 0, goto u } state u {}")});
  device->arm();
  EXPECT_EQ(drain(*device).status.sequencer_state, 1U);
  device->configure(
      {.trigger =
           program("state s { on n > 0 or lrh.dlid == $v -> trigger  after 1ns since t -> trigger "
                   "on X -> count n, remember v = lrh.dlid, start t, goto u } state u { on bth -> "
                   "trigger }")});
  device->arm();
  const Capture capture = drain(*device);
  EXPECT_FALSE(capture.status.trigger_time_ns);
  EXPECT_TRUE(capture.of(Kind::kOutput).empty());
}

}  // namespace
}  // namespace ibscope::testing
