// The RTL against the reference model, on random triggers over frames of all kinds.
#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "rtl/engine/lockstep.hpp"
#include "rtl/eth/frames.hpp"
#include "support/random_expression.hpp"
#include "support/random_keys.hpp"
#include "support/random_trigger.hpp"

namespace ibscope::testing {
namespace {

// Every third trigger has keys.
void compare_on_frames(bool is_wide, std::uint64_t seed, Tally& tally, bool is_fed = false) {
  Random random(seed);
  EthernetRig rig(is_wide ? ethernet::kMacGbps : random.pick(kLaneRates), seed);
  rig.link = {.timing = sim::Timing::kPacked, .skip_idle = false};
  rig.board.bus.stall_share = 0.3 * random.fraction();
  if (is_fed) rig.feed_packets();
  const bool has_keys = seed % 3 == 0;
  const std::uint64_t frame_ns = rig.wire_ns(100);
  const Packets frames =
      as_frames(has_keys ? keyed_traffic(random, frame_ns)
                         : generate_all(varied_traffic(seed, random.between(20, 120))),
                random, 0.2);
  const Sample sample(frames, hw::Protocol::kEthernet);
  while (true) {
    device::Settings settings;
    try {
      const std::string text = has_keys ? random_keyed_trigger(random, frame_ns)
                                        : random_trigger(random, sample, frame_ns);
      settings = random_recording(random, for_ethernet(text), frames.size(), frame_ns);
      if (!has_keys && random.chance(0.5))
        settings.drop =
            trigger::Expression::parse(for_ethernet(random_expression(random, sample, 2)));
      trigger::compile(device::program_of(settings), {.protocol = hw::Protocol::kEthernet});
    } catch (const InputError&) {
      continue;
    }
    return expect_agreement(rig, frames, settings, tally);
  }
}

TEST(FedLockstep, OnEthernet) {
  Tally tally;
  for (const std::uint64_t seed : seeds(number_from("IBSCOPE_PAIRS", 40))) {
    SCOPED_TRACE(repeat_hint(seed));
    compare_on_frames(false, seed, tally, true);
    if (HasFailure()) return;
  }
  EXPECT_GT(tally.fired, 0);
}

// In two halves, for two cores. IBSCOPE_PAIRS is the number of pairs in both together.
void compare_half(bool is_wide, int half) {
  Tally tally;
  int pairs = 0;
  for (const std::uint64_t seed : seeds(number_from("IBSCOPE_PAIRS", 200))) {
    if (static_cast<int>(seed % 2) != half) continue;
    SCOPED_TRACE(repeat_hint(seed));
    compare_on_frames(is_wide, seed, tally);
    if (::testing::Test::HasFailure()) return;
    ++pairs;
  }
  fmt::print("{} pairs: {} fired, {} by a timer, {} by a key\n", pairs, tally.fired, tally.by_timer,
             tally.by_key);
  EXPECT_GE(tally.fired, pairs / 5);
  EXPECT_GE(tally.by_key, pairs / 50);
}

class EthernetLockstep : public ::testing::TestWithParam<int> {};
class WideLockstep : public EthernetLockstep {};

TEST_P(EthernetLockstep, RtlAndModelAgreeOnEveryRecord) { compare_half(false, GetParam()); }
TEST_P(WideLockstep, RtlAndModelAgreeOnEveryRecord) { compare_half(true, GetParam()); }

INSTANTIATE_TEST_SUITE_P(Half, EthernetLockstep, ::testing::Values(0, 1));
INSTANTIATE_TEST_SUITE_P(Half, WideLockstep, ::testing::Values(0, 1));

void expect_same_drops(std::uint32_t gbps, sim::Timing timing, const Packets& frames,
                       const std::vector<std::string>& filters) {
  Tally tally;
  for (const std::string& filter : filters) {
    SCOPED_TRACE(filter);
    EthernetRig rig(gbps, 1);
    rig.link.timing = timing;
    expect_agreement(
        rig, frames,
        {.trigger = trigger::Program::parse("frame"), .drop = trigger::Expression::parse(filter)},
        tally);
  }
}

// The matcher sees a frame two bytes late, so its first and last bytes are where that could go
// wrong.
void expect_both_ends_to_match(std::uint32_t gbps) {
  Packets frames;
  for (std::uint32_t bytes = 60; bytes < 132; ++bytes) {
    Packet& frame = frames.emplace_back(roce_frame(bytes, 0));
    frame.bytes.front() = 0xA7;
    frame.bytes.back() = 0xC5;
    frame.bytes[bytes - 2] = 0xB6;
  }
  std::vector<std::string> filters{"frame contains b6:c5", "frame contains c5:00",
                                   "frame contains 00:a7", "frame contains c5:a7",
                                   "frame contains a7:00", "frame[0:3] == a7:00:00"};
  for (std::uint32_t last = 59; last < 83; ++last)
    filters.push_back(fmt::format("frame[{}] == c5 and not frame[{}] and frame.len == {}", last,
                                  last + 1, last + 1));
  expect_same_drops(gbps, sim::Timing::kKeep, frames, filters);
}

TEST(EthernetMatch, BothEndsOfFramesOfEveryLength) { expect_both_ends_to_match(10); }
TEST(WideMatch, BothEndsOfFramesOfEveryLength) { expect_both_ends_to_match(ethernet::kMacGbps); }

// Random triggers seldom ask for these.
void expect_rare_headers_to_match(std::uint32_t gbps) {
  Random random(1);
  Packets frames = as_frames(generate_all(varied_traffic(1, 300)), random, 0);
  for (const std::uint32_t qp : {0U, 1U, 2U, 0x10001U}) {
    using namespace ethernet;
    Packet& frame = frames.emplace_back(roce_frame(322, 0));
    const auto bth = std::span(frame.bytes).subspan(kEthBytes + kIpBytes + kUdpBytes);
    protocol::write_bits(bth, protocol::kBthOpcode.bit, protocol::kBthOpcode.bits,
                         protocol::kUdSendOnly);
    protocol::write_bits(bth, protocol::kBthDestqp.bit, protocol::kBthDestqp.bits, qp);
  }
  expect_same_drops(gbps, sim::Timing::kPacked, frames,
                    {"vlan.id == 1", "vlan.etype == 0x0800", "ieee8021ad.id == 1", "mad"});
}

TEST(EthernetMatch, InnerTagsAndMads) { expect_rare_headers_to_match(10); }
TEST(WideMatch, InnerTagsAndMads) { expect_rare_headers_to_match(ethernet::kMacGbps); }

}  // namespace
}  // namespace ibscope::testing
