// Frames through the transmitter, the Ethernet receiver and the engine.
#include <fmt/core.h>

#include <algorithm>

#include "rtl/eth/frames.hpp"

namespace ibscope::testing {
namespace {

constexpr std::uint64_t kStartNs = sim::TrafficOptions{}.start_ns;

// The same bytes, errors and order as the model's link gives, and nothing between them.
void expect_as_the_model_has_them(const Capture& capture, const Packets& sent) {
  const std::vector<Saved> recorded = capture.packets();
  std::vector<Saved> expected = ideal_records(sent);
  for (std::size_t i = 0; i < std::min(recorded.size(), expected.size()); ++i) {
    expected[i].time_ns = recorded[i].time_ns;
    ASSERT_EQ(recorded[i], expected[i]) << "frame " << i;
  }
  EXPECT_EQ(recorded.size(), expected.size());
  EXPECT_EQ(capture.of(Kind::kLineError).size(), 0U);
  EXPECT_TRUE(std::ranges::is_sorted(capture.records, {}, &Saved::time_ns));
}

class EthernetRate : public ::testing::TestWithParam<std::uint32_t> {};
class EthernetLaneRate : public EthernetRate {};

TEST_P(EthernetRate, FramesOfEveryKindKeepTheirBytesErrorsAndOrder) {
  std::uint8_t errors = 0;
  for (const std::uint64_t seed : seeds(12)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    EthernetRig rig(GetParam(), seed);
    rig.link.timing = sim::Timing::kPacked;
    const Packets sent = as_frames(generate_all(varied_traffic(seed, 1500)), random, 0.4);
    const Capture capture = rig.record(sent);
    expect_as_the_model_has_them(capture, sent);
    for (const Saved& record : capture.records) errors |= record.errors;
  }
  using enum hw::Error;
  EXPECT_EQ(errors, error_bit(kLength) | error_bit(kIcrc) | error_bit(kVcrc));
}

TEST_P(EthernetRate, EveryLengthNearTheEndsOfTheRange) {
  Packets sent;
  for (const std::uint32_t least : {60, 9150}) {
    for (std::uint32_t number = 0; number < 2 * 73; ++number)
      sent.emplace_back(roce_frame(least + number % 73, number)).dir = 0;
  }
  sent.push_back(roce_frame(20'000, 0));
  sent.push_back(roce_frame(60, 0));
  EthernetRig rig(GetParam(), 1);
  const Capture capture = rig.record(sent);
  expect_as_the_model_has_them(capture, sent);
  for (const Saved& frame : capture.packets()) {
    if (frame.bytes.size() < hw::kMaxPacketBytes) {
      EXPECT_EQ(frame.errors, 0) << frame;
    }
  }
}

// It runs past several alignment markers, with the clocks as far apart as they may be.
TEST_P(EthernetRate, StampsAreWithinAFewNanosecondsAndLongIdleTimesAreSkipped) {
  for (const std::uint64_t seed : seeds(2)) {
    Random random(seed);
    EthernetRig rig(GetParam(), seed);
    rig.link.directions[seed % 2].ppm = 100;
    rig.link.directions[1 - seed % 2].ppm = -100;
    Packets sent;
    std::uint64_t time_ns = kStartNs;
    for (std::uint32_t number = 0; number < 4000; ++number) {
      sent.emplace_back(roce_frame(60, number)).time_ns = time_ns;
      time_ns += rig.wire_ns(60) + random.below(number % 100 == 99 ? 1'000'000'000 : 100);
    }
    const std::vector<Saved> recorded = rig.record(sent).packets();
    ASSERT_EQ(recorded.size(), sent.size());
    std::int64_t least = INT64_MAX, most = INT64_MIN;
    for (std::size_t i = 0; i < sent.size(); ++i) {
      const auto off = static_cast<std::int64_t>(recorded[i].time_ns - sent[i].time_ns);
      least = std::min(least, off);
      most = std::max(most, off);
    }
    const std::int64_t word_ns = 128 / GetParam();
    EXPECT_GE(least, -word_ns / 2 - 3);
    // Alignment markers may be in the way, and take two words.
    EXPECT_LE(most, word_ns / 2 + 3 + (GetParam() == 40 ? 2 * word_ns : 0));
    EXPECT_EQ(rig.log.delayed, 0U);
  }
}

TEST_P(EthernetLaneRate, BitErrorsAreFlaggedAndNoGoodFrameIsInvented) {
  EthernetRig rig(GetParam(), 3);
  rig.link.timing = sim::Timing::kFlood;
  rig.link.bit_error_rate = 2e-4;
  Packets sent;
  for (std::uint32_t number = 0; number < 20'000; ++number)
    sent.push_back(roce_frame(60 + number / 2 % 50, number));
  const Capture capture = rig.record(sent);
  std::size_t good = 0;
  for (const Saved& frame : capture.packets()) {
    if (frame.errors != 0) continue;
    ASSERT_EQ(frame.bytes, sent.at(number_of(frame)).bytes);
    ++good;
  }
  // Such a frame has some 850 bits that matter, and a tenth of them can hide its start.
  EXPECT_NEAR(static_cast<double>(good) / 20'000, 0.856, 0.02);
  EXPECT_GT(capture.packets().size(), 19'800U);
  EXPECT_GE(capture.packets().size() + capture.of(Kind::kLineError).size(), 20'000U);
}

constexpr auto kRateName = [](const auto& test) { return fmt::format("{}g", test.param); };
INSTANTIATE_TEST_SUITE_P(Each, EthernetRate, ::testing::ValuesIn(kLaneRates), kRateName);
INSTANTIATE_TEST_SUITE_P(Wide, EthernetRate, ::testing::Values(ethernet::kMacGbps), kRateName);
INSTANTIATE_TEST_SUITE_P(Each, EthernetLaneRate, ::testing::ValuesIn(kLaneRates), kRateName);

TEST(EthernetLanes, AnyOrderAndSkewUpTo180Ns) {
  constexpr std::uint32_t kMostBits = 1857;
  std::array<std::uint8_t, 4> order{0, 1, 2, 3};
  const Packets sent{roce_frame(100, 0), roce_frame(200, 1)};
  std::uint32_t turn = 0;
  do {
    EthernetRig rig(40, ++turn);
    for (sim::DirectionOptions& one : rig.link.directions) one.order = order;
    rig.link.directions[0].delay_bits.emplace().fill(turn);
    rig.link.directions[1].delay_bits.emplace().fill(turn + kMostBits);
    (*rig.link.directions[0].delay_bits)[turn % 4] += kMostBits;
    (*rig.link.directions[1].delay_bits)[turn % 4] -= kMostBits;
    expect_as_the_model_has_them(rig.record(sent), sent);
  } while (std::ranges::next_permutation(order).found);
}

TEST(EthernetLanes, TheParityCheckSeesBitErrorsOnlyIfThereAreAny) {
  for (const double rate : {0.0, 1e-5}) {
    EthernetRig rig(40, 1);
    rig.link.skip_idle = false;
    rig.link.bit_error_rate = rate;
    // With an odd number of data blocks, the sync headers do not cancel out in the parity.
    Packets sent{roce_frame(68, 0), roce_frame(68, 1)};
    sent.back().time_ns += 220'000;
    const std::vector<Saved> errors = rig.record(sent).of(Kind::kLineError);
    const auto of_parity = std::ranges::count_if(
        errors, [](const Saved& one) { return one.view().has(hw::Error::kDisparity); });
    // There are two markers on each of eight lanes, and those of one direction may share a record.
    EXPECT_GE(of_parity, rate > 0 ? 4 : 0);
    EXPECT_LE(of_parity, rate > 0 ? 16 : 0);
  }
}

// An event that uses one key table twice takes four cycles, and the link brings two in less than
// six.
class EthernetOverflow : public EthernetRate {};

TEST_P(EthernetOverflow, AFrontEndThatIsOverrunCountsWhatItLoses) {
  EthernetRig rig(GetParam(), 1);
  rig.link.timing = sim::Timing::kFlood;
  rig.settings.trigger = trigger::Program::parse(
      "state s { on bth and not exists $a[udp.srcport] -> remember a[ip.id] = bth.psn }\n");
  Packets sent;
  for (std::uint32_t number = 0; number < 30'000; ++number)
    sent.push_back(roce_frame(number / 2 % 4 == 0 ? 62 : 60, number));
  const Capture capture = rig.record(sent);
  EXPECT_GT(capture.lost(), 1000U);
  EXPECT_EQ(capture.packets().size() + capture.lost(), sent.size());
  EXPECT_TRUE(std::ranges::is_sorted(capture.records, {}, &Saved::time_ns));
  for (const Saved& frame : capture.packets()) {
    ASSERT_TRUE(frame.errors == 0 && frame.bytes == sent.at(number_of(frame)).bytes) << frame;
  }
}

INSTANTIATE_TEST_SUITE_P(Narrow, EthernetOverflow, ::testing::Values(40), kRateName);
INSTANTIATE_TEST_SUITE_P(Wide, EthernetOverflow, ::testing::Values(ethernet::kMacGbps), kRateName);

}  // namespace
}  // namespace ibscope::testing
