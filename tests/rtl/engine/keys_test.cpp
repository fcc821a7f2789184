// Key tables and sliding windows in the RTL.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ibscope/error.hpp"
#include "ibscope/protocol/builder.hpp"
#include "ibscope/trigger/machine.hpp"
#include "rtl/engine/lockstep.hpp"
#include "support/random_keys.hpp"

namespace ibscope::testing {
namespace {

using trigger::Program;

device::Settings keyed_settings(Random& random, std::uint64_t slot_ns) {
  while (true) {
    device::Settings settings{.buffer_bytes = 1 << 16,
                              .trigger = Program::parse(random_keyed_trigger(random, slot_ns))};
    if (settings.trigger->can_fire() && random.chance(0.25)) {
      settings.mode = hw::Mode::kEvent;
      settings.segments = static_cast<std::uint32_t>(random.between(2, 12));
    }
    try {
      trigger::compile(device::program_of(settings), {});
      return settings;
    } catch (const InputError&) {
      continue;
    }
  }
}

// In two halves, for two cores. IBSCOPE_PAIRS is the number of pairs in both together.
class KeyedLockstep : public ::testing::TestWithParam<int> {};

TEST_P(KeyedLockstep, RtlAndModelAgreeOnEveryStep) {
  Tally tally;
  int pairs = 0;
  for (const std::uint64_t seed : seeds(number_from("IBSCOPE_PAIRS", 300))) {
    if (static_cast<int>(seed % 2) != GetParam()) continue;
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    Rig rig(seed);
    rig.link = {.speed = {random.pick(kRates)}, .skip_idle = false};
    const std::uint64_t slot_ns = rig.link.speed.symbols_for(42) * rig.link.speed.symbol_ns();
    for (std::uint64_t i = random.below(4); i > 0; --i) {
      rig.board.pins.push_back({random.below(100 * slot_ns),
                                random.chance(0.9) ? Kind::kInput : Kind::kButton,
                                static_cast<std::uint8_t>(random.below(4))});
    }
    const Packets packets = keyed_traffic(random, slot_ns);
    expect_agreement(rig, packets, keyed_settings(random, slot_ns), tally);
    if (HasFailure()) return;
    ++pairs;
  }
  fmt::print("{} pairs: {} fired, {} with a key, {} by a timer; {} lost keys, {} were disarmed\n",
             pairs, tally.fired, tally.by_key, tally.by_timer, tally.lost_keys, tally.disarmed);
  EXPECT_GE(tally.by_key, pairs / 10);
  EXPECT_GE(tally.by_timer, pairs / 20);
  EXPECT_GE(tally.lost_keys, pairs / 20);
  EXPECT_GE(tally.disarmed, pairs / 50);
}

INSTANTIATE_TEST_SUITE_P(Half, KeyedLockstep, ::testing::Values(0, 1));

// The SLID says what to do with the key, which is the payload.
Packet keyed(char operation, std::uint64_t key, std::uint64_t time_ns = 0) {
  auto builder = protocol::PacketBuilder::transport(protocol::kRcSendOnly, 8);
  builder.set(protocol::kLrhSlid, static_cast<unsigned>(operation));
  protocol::write_bits(builder.from(protocol::Header::kPayload), 0, 64, key);
  return {.time_ns = sim::TrafficOptions{}.start_ns + time_ns, .bytes = builder.seal()};
}

Program on_keys(std::string states) {
  for (std::size_t at = 0; (at = states.find("[k]")) != std::string::npos;)
    states.replace(at, 3, "[payload[0:8]]");
  std::string events;
  for (const char operation : std::string_view("abcrz"))
    events += fmt::format("event {} = lrh.slid == {}\n", operation, int{operation});
  return Program::parse(events + "restart on r\n" + states);
}

TEST(Keys, EachTableHoldsItsFullNumberOfRandomOrConsecutiveKeys) {
  for (const bool consecutive : {false, true}) {
    Random random(1);
    std::vector<std::uint64_t> keys(hw::sequencer::kMaxKeys);
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = consecutive ? 777 + i : random.bits();
    Packets packets;
    for (const char operation : {'a', 'b'}) {
      for (const std::uint64_t key : keys) packets.push_back(keyed(operation, key));
    }
    const std::uint64_t late_key = keys[600];
    packets.erase(packets.begin() + std::ssize(keys) + 600);
    packets.push_back(keyed('z', 0, 200'000));
    Rig rig;
    rig.settings.trigger = on_keys(R"(state s {
      on a -> start t[k], start u[k], count n[k], remember x[k] = payload[4:4]
      on b and exists u[k] and n[k] == 1 and payload[4:4] == $x[k] -> stop t[k], count found
      after 100us since t -> trigger, count late })");
    const Capture capture = rig.record(packets);
    EXPECT_EQ(capture.status.keys_lost, 0U);
    EXPECT_EQ(capture.status.counters[0], keys.size() - 1);
    EXPECT_EQ(capture.status.counters[1], 1U);
    EXPECT_EQ(capture.status.trigger_key.value().text(),
              fmt::format("t[payload[0:8]={}]", late_key));
    EXPECT_EQ(capture.status.trigger_time_ns, capture.packets()[600].time_ns + 100'000);
  }
}

// A table's generation comes round again after so many wipes as a bank has rows.
TEST(Keys, NoEntryComesBackAfterAnyNumberOfRestarts) {
  Packets packets;
  for (std::uint64_t key = 0; key < 40; ++key) packets.push_back(keyed('a', key));
  for (std::uint32_t i = 0; i < hw::sequencer::kMaxKeys / 2; ++i) packets.push_back(keyed('r', 0));
  packets.push_back(keyed('a', 7));
  for (std::uint64_t key = 0; key < 40; ++key) packets.push_back(keyed('b', key));
  Rig rig;
  rig.settings.trigger =
      on_keys("state s { on a -> count n[k] on b and exists n[k] -> count found }");
  EXPECT_EQ(rig.record(packets).status.counters[0], 1U);
}

TEST(Keys, ADoubtDisarmsOnlyIfNoEarlierBranchMatches) {
  for (const char operation : {'b', 'c'}) {
    Random random(1);
    Packets packets;
    for (std::uint32_t i = 0; i < 4 * hw::sequencer::kMaxKeys; ++i)
      packets.push_back(keyed('a', random.bits()));
    packets.push_back(keyed(operation, 1));
    packets.push_back(keyed('z', 0));
    Rig rig;
    rig.settings.trigger = on_keys(R"(state s {
      on a -> count n[k]
      on b -> count earlier
      on (b or c) and n[k] > 5 -> count doubted
      on z -> trigger })");
    const Capture capture = rig.record(packets);
    ASSERT_GT(capture.status.keys_lost, 0U);
    EXPECT_EQ(capture.status.was_disarmed, operation == 'c');
    EXPECT_EQ(capture.trigger().has_value(), operation == 'b');
  }
}

TEST(Keys, ARunKnowsNothingOfTheOneBefore) {
  Packets packets;
  for (std::uint64_t i = 0; i < 400; ++i) packets.push_back(keyed('a', i / 200 + i % 9, 100 * i));
  Rig rig;
  rig.settings.trigger = on_keys(
      "state s { on n[k] >= 15 -> trigger on a -> count n[k], start t[k] after 5us since t -> "
      "trigger }");
  rig.settings.packet_limit = 100;
  EXPECT_FALSE(rig.record(packets).trigger());
  const Capture second = rig.run();
  EXPECT_EQ(second.packets().size(), 100U);
  EXPECT_FALSE(second.trigger());
}

TEST(Keys, AnImageWithoutTablesRefusesThemAndRunsTheRest) {
  Rig rig;
  rig.board.build = sim::Build::kSmall;
  rig.open(numbered(5, 0));
  EXPECT_EQ(rig.device->info().capacity.keys, 0U);
  rig.trigger_on("state s { on bth -> count n[dir], trigger }");
  EXPECT_THROW(rig.device->configure(rig.settings), InputError);
  rig.trigger_on("3 times bth.psn >= lrh.vl within 1us");
  EXPECT_EQ(psn_of(rig.run().trigger().value()), 2U);
}

// The events come ever closer together, so the window completes at a known one.
TEST(Window, SlidesAtEveryLength) {
  for (const std::uint64_t times : {2, 3, 4, 5, 6, 7, 100, 1023, 1024}) {
    Packets packets = numbered(2 * times + 9, 0);
    for (std::size_t i = 1; i < packets.size(); ++i)
      packets[i].time_ns = packets[i - 1].time_ns + (i <= times + 3 ? 160 : 60);
    Rig rig;
    rig.trigger_on(fmt::format("{} times bth within {}ns", times, 60 * (times - 1) + 50));
    EXPECT_EQ(psn_of(rig.record(packets).trigger().value()), 2 * times + 2) << times;
  }
}

class KeyedLoad : public ::testing::TestWithParam<const char*> {};

TEST_P(KeyedLoad, TheSmallestPacketsInBothDirectionsEachTakeAKeyedStep) {
  auto traffic = sim::stream_of(number_from("IBSCOPE_PACKETS", 40'000), 0);
  traffic.burst_length = 16;
  traffic.burst_interval = 128;
  Rig rig;
  rig.link.speed.rate = hw::Rate::kQdr;
  rig.link.timing = sim::Timing::kFlood;
  rig.link.directions[0].ppm = rig.link.directions[1].ppm = 100;
  rig.board.bus.stall_share = 0.2;
  rig.settings.trigger = Program::parse(GetParam());
  const Capture capture = rig.record(generate_all(traffic));
  EXPECT_EQ(capture.status.recorded, traffic.packets);
  EXPECT_EQ(capture.status.counters[0], capture.of(Kind::kDataPacket).size());
  EXPECT_EQ(capture.status.keys_lost, 0U);
  EXPECT_FALSE(capture.trigger());
  // A backlog would show as a run that outlasts its last packet.
  EXPECT_LT(*capture.status.stop_time_ns - capture.packets().back().time_ns, 500U);
}

INSTANTIATE_TEST_SUITE_P(Each, KeyedLoad,
                         ::testing::Values(
                             R"(state one_key {
             on bth and bth.psn before $last[dir] -> trigger
             on bth -> count steps, remember last[dir] = bth.psn, start t[lrh.lnh]
             after 1us since t -> trigger })",
                             R"(state two_changes {
             on bth and n[lrh.lnh] == 3 -> count steps, clear n[lrh.lnh]
             on bth and n[lrh.lnh] > 3 -> trigger
             on bth -> count steps, count n[lrh.lnh] })",
                             R"(state all_tables {
             on bth and (bth.psn != $next[dir, bth.destqp] or bytes[bth.psn & 0x3ff] == 0) -> trigger
             on 1000 times link within 1us -> trigger
             on bth -> count steps, remember next[dir, bth.destqp] = bth.psn + 1,
                       count bytes[bth.psn & 0x3ff] by frame.len,
                       start t[dir, bth.psn & 0x1ff], start u[bth.psn & 3]
             after 50us since t -> trigger
             after 1us since u -> trigger })"));

// Six keys fill all but one of the slots that two more keys can take. Every sequence of the
// operations a, b and c on those two follows, and then z. The RTL must never fire before a machine
// with room for all keys does.
class FullTable : public ::testing::TestWithParam<const char*> {
 protected:
  static constexpr std::uint64_t kSlotNs = 60;
  static constexpr std::uint64_t kChoices = 6;
  static constexpr std::uint64_t kFillers = hw::kKeyWays - 1;

  [[nodiscard]] Packets sequence(std::uint64_t number, std::uint64_t start_ns) const {
    Packets packets;
    const auto add = [&](char operation, std::size_t key) {
      packets.push_back(keyed(operation, keys_[key], start_ns + kSlotNs * packets.size()));
    };
    for (std::size_t key = 0; key < kFillers; ++key) add('a', key);
    for (std::uint64_t step = 0; step < steps_; ++step, number /= kChoices)
      add(static_cast<char>('a' + number % 3), kFillers + number % kChoices / 3);
    add('z', 0);
    add('r', 0);
    for (Packet& last : std::span(packets).last(2)) last.time_ns += silence_ns_;
    return packets;
  }

  [[nodiscard]] std::optional<std::uint64_t> true_trigger_ns(const Packets& packets) const {
    trigger::Machine machine(program_, packets.front().time_ns, std::nullopt);
    for (const Packet& packet : packets) {
      while (machine.due(packet.time_ns)) {
        if (const trigger::Step step = machine.expire(); step.trigger) return step.time_ns;
      }
      const Record record = sim::to_record(packet);
      if (machine.take(protocol::Subject(record)).trigger) return packet.time_ns;
    }
    return std::nullopt;
  }

  // Runs some sequences, one after the other.
  void check(std::uint64_t first, std::uint64_t count) {
    const std::uint64_t period_ns = kSlotNs * (kFillers + steps_ + 2) + silence_ns_;
    Packets all;
    std::vector<std::optional<std::uint64_t>> truth;
    for (std::uint64_t i = 0; i < count; ++i) {
      const Packets packets = sequence(first + i, i * period_ns);
      truth.push_back(true_trigger_ns(packets));
      all.insert(all.end(), packets.begin(), packets.end());
    }
    Rig rig;
    rig.link.skip_idle = false;
    rig.settings = {.mode = hw::Mode::kEvent, .position = 0, .trigger = program_};
    rig.settings.segments = static_cast<std::uint32_t>(steps_ * count);
    rig.settings.buffer_bytes = std::uint64_t{64} * rig.settings.segments;
    const Capture capture = rig.record(all);
    ASSERT_EQ(capture.status.stop_reason, hw::StopReason::kExternal);
    std::set<std::uint64_t> fired;
    for (const Saved& record : capture.records) {
      if (!record.trigger) continue;
      // The RTL's timestamps differ from the packets' by less than half a slot.
      const std::uint64_t time_ns = record.time_ns + kSlotNs / 2;
      const std::uint64_t i = (time_ns - all.front().time_ns) / period_ns;
      ASSERT_GE(time_ns, truth.at(i).value_or(UINT64_MAX)) << "sequence " << first + i;
      fired.insert(i);
    }
    fired_ += fired.size();
    keys_lost_ += capture.status.keys_lost;
  }

  Random random_{1};
  const std::vector<std::uint64_t> keys_ = colliding_keys(random_, kFillers + 2);
  const Program program_ = on_keys(GetParam());
  const std::uint64_t steps_ = number_from("IBSCOPE_STEPS", 4);
  const std::uint64_t silence_ns_ = program_.states.back().timeouts.empty() ? 0 : 8 * kSlotNs;
  std::uint64_t fired_ = 0;
  std::uint64_t keys_lost_ = 0;
};

TEST_P(FullTable, MayMissButNeverFiresFalsely) {
  constexpr std::uint64_t kInOneRun = kChoices * kChoices * kChoices;
  std::uint64_t sequences = 1;
  for (std::uint64_t step = 0; step < steps_; ++step) sequences *= kChoices;
  for (std::uint64_t first = 0; first < sequences && !HasFailure(); first += kInOneRun)
    check(first, kInOneRun);
  fmt::print("{} sequences: {} fired, {} keys were lost\n", sequences, fired_, keys_lost_);
  EXPECT_GT(fired_, 0U);
  EXPECT_GT(keys_lost_, 0U);
}

// Each would fire falsely if a lost entry were simply taken as missing.
INSTANTIATE_TEST_SUITE_P(
    Each, FullTable,
    ::testing::Values(
        "state s { on a -> remember x[k] = dir on c -> forget x[k] on b and not exists x[k] -> "
        "trigger }",
        "state s { on a -> remember x[k] = dir on c -> forget x[k] on b and dir == $x[k] -> goto s"
        "          on b -> trigger }",
        "state s { on a -> count n[k] on b and n[k] == 1 -> trigger on c -> forget n[k] }",
        "state s { on a -> count n[k], count open on b and exists n[k] -> forget n[k], count open "
        "by -1"
        "          on c and open > 7 -> trigger }",
        "state s { on a -> start t[k] on c -> stop t[k] on z and late < 8 -> trigger"
        "          after 450ns since t -> count late }",
        "state s { on a -> remember x[k] = dir on c -> start t[k] on b and exists x[k] -> stop t[k]"
        "          after 150ns since t -> trigger }"));

}  // namespace
}  // namespace ibscope::testing
