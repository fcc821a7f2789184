// The RTL against the reference model, on random triggers, traffic, inputs and settings.
#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "rtl/engine/lockstep.hpp"
#include "support/random_expression.hpp"
#include "support/random_trigger.hpp"

namespace ibscope::testing {
namespace {

// Some packets lose their tail, so that headers are cut at every place.
Packets awkward_traffic(std::uint64_t seed, Random& random, const sim::LinkSpeed& speed) {
  auto traffic = varied_traffic(seed, random.between(20, 120));
  traffic.fault_share = 0.1;
  traffic.speed = speed;
  traffic.load = 0.3 + 0.7 * random.fraction();
  Packets packets = generate_all(traffic);
  for (Packet& packet : packets) {
    if (random.chance(0.1)) packet.bytes.resize(random.below(packet.bytes.size()));
  }
  return packets;
}

device::Settings random_settings(Random& random, const Packets& packets, std::uint64_t packet_ns) {
  while (true) {
    device::Settings settings = random_recording(random, random_trigger(random, packets, packet_ns),
                                                 packets.size(), packet_ns);
    if (random.chance(0.3))
      settings.drop = trigger::Expression::parse(random_expression(random, packets, 3));
    try {
      trigger::compile(device::program_of(settings), {});
      return settings;
    } catch (const InputError&) {
      continue;
    }
  }
}

void compare(std::uint64_t seed, Tally& tally, bool is_fed = false) {
  Random random(seed);
  Rig rig(seed);
  rig.link = {.speed = {random.pick(kRates), random.chance(0.1) ? 1 : line::kLanes},
              .timing = random.chance(0.5) ? sim::Timing::kKeep : sim::Timing::kPacked,
              .skip_idle = false};
  rig.board.bus.stall_share = 0.3 * random.fraction();
  if (is_fed) rig.feed_packets();
  const Packets packets = awkward_traffic(seed, random, rig.link.speed);
  const std::uint64_t packet_ns = rig.link.speed.symbols_for(80) * rig.link.speed.symbol_ns();
  for (std::uint64_t i = random.below(12); i > 0; --i) {
    const Kind kind = random.pick(std::array{Kind::kInput, Kind::kInput, Kind::kInput, Kind::kInput,
                                             Kind::kTriggerIn, Kind::kButton});
    rig.board.pins.push_back(
        {random.below(80 * packet_ns), kind,
         static_cast<std::uint8_t>(random.below(random.chance(0.8) ? 4 : 256))});
  }
  const device::Settings settings = random_settings(random, packets, packet_ns);
  expect_agreement(rig, packets, settings, tally);
}

// In two halves, for two cores. IBSCOPE_PAIRS is the number of pairs in both together.
class Lockstep : public ::testing::TestWithParam<int> {};

TEST_P(Lockstep, RtlAndModelAgreeOnEveryRecord) {
  Tally tally;
  int pairs = 0;
  for (const std::uint64_t seed : seeds(number_from("IBSCOPE_PAIRS", 300))) {
    if (static_cast<int>(seed % 2) != GetParam()) continue;
    SCOPED_TRACE(repeat_hint(seed));
    compare(seed, tally);
    if (HasFailure()) return;
    ++pairs;
  }
  fmt::print("{} pairs: {} fired, {} by a timer, {} more than once\n", pairs, tally.fired,
             tally.by_timer, tally.segmented);
  EXPECT_GE(tally.fired, pairs / 3);
  EXPECT_GE(tally.by_timer, pairs / 50);
  EXPECT_GE(tally.segmented, pairs / 30);
}

INSTANTIATE_TEST_SUITE_P(Half, Lockstep, ::testing::Values(0, 1));

TEST(FedLockstep, OnInfiniband) {
  Tally tally;
  for (const std::uint64_t seed : seeds(number_from("IBSCOPE_PAIRS", 40))) {
    SCOPED_TRACE(repeat_hint(seed));
    compare(seed, tally, true);
    if (HasFailure()) return;
  }
  EXPECT_GT(tally.fired, 0);
}

// Nearly every step changes what the next one tests, and shows itself on the outputs.
std::string restless_trigger(Random& random) {
  const auto any = [&random](std::initializer_list<const char*> choices) -> std::string {
    return *(choices.begin() + random.below(choices.size()));
  };
  std::string text;
  for (const char* state : {"a", "b", "c"}) {
    text += fmt::format("state {} {{\n", state);
    for (int branch = 0; branch < 3; ++branch) {
      text += "  on " + any({"", "", "", "2 times ", "3 times ", "4 times "});
      text += any({"bth.psn == $x", "bth.psn > $x", "bth.psn != $y", "bth and n > 2", "bth",
                   "bth and n == 1", "bth and n < 2", "bth and n == 3", "bth.psn == 1"});
      text += fmt::format(" -> pulse output {}", branch);
      text += any({"", ", count n", ", count n", ", clear n", ", clear n, count n"});
      text += any({"", ", remember x = bth.psn", ", remember x = bth.psn + 1"});
      text += any({"", "", ", remember y = bth.psn"});
      text += any({"\n", "\n", "\n", ", goto a\n", ", goto b\n", ", goto c\n"});
    }
    text += any({"", "", "  after 20ns -> goto a\n", "  after 40ns -> restart\n",
                 "  after 30ns -> count n, goto b\n"});
    text += "}\n";
  }
  return text;
}

// Small packets wait behind a long one, and then reach the sequencer in consecutive cycles.
TEST(BackToBack, EachStepSeesAllThatTheOneBeforeDid) {
  Tally tally;
  for (const std::uint64_t seed : seeds(120)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    Packets packets = numbered(1, 4096);
    const Packets small = numbered(4, 0);
    for (int i = 0; i < 100; ++i) packets.emplace_back(random.pick(small)).dir = 1;
    device::Settings settings;
    while (!settings.trigger) {
      try {
        auto program = trigger::Program::parse(restless_trigger(random));
        trigger::compile(program, {});
        settings.trigger = std::move(program);
      } catch (const InputError&) {
        continue;
      }
    }
    Rig rig(seed);
    rig.link = {.timing = sim::Timing::kPacked, .skip_idle = false};
    expect_agreement(rig, packets, settings, tally);
    if (HasFailure()) return;
  }
}

}  // namespace
}  // namespace ibscope::testing
