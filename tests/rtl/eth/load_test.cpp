#include <fmt/core.h>

#include <algorithm>

#include "rtl/eth/frames.hpp"

namespace ibscope::testing {
namespace {

struct FrameLoad {
  const char* name;
  std::size_t least;  // Bytes without the FCS
  std::size_t most;
  std::uint64_t short_run;  // Frames, unless IBSCOPE_PACKETS says otherwise

  // Frames 2n and 2n + 1 have one size, so that both directions are busy to the end. Half of a mix
  // is among the smallest, where the engine has the least time.
  [[nodiscard]] Packet frame(std::uint32_t number) const {
    const std::uint64_t drawn = number / 2 * 0x9E3779B97F4A7C15 >> 24;
    const std::size_t range = most - least + 1;
    return roce_frame(
        least + drawn / 2 % (drawn % 2 == 0 ? std::min<std::size_t>(range, 32) : range), number);
  }
};

class Flood final : public sim::PacketSource {
 public:
  Flood(const FrameLoad& load, std::uint64_t frames) : load_(load), frames_(frames) {}

  Packet* next() override {
    if (number_ == frames_) return nullptr;
    frame_ = load_.frame(number_++);
    return &frame_;
  }

 private:
  FrameLoad load_;
  std::uint64_t frames_;
  std::uint32_t number_ = 0;
  Packet frame_;
};

// Each frame tests and changes a value, and restarts a timer. Each direction's PSNs rise by two.
constexpr const char* kKeyedStep = R"(state watch {
  on bth and bth.psn != $next[dir, bth.destqp] -> trigger
  on bth -> count steps, remember next[dir, bth.destqp] = bth.psn + 2, start quiet[dir]
  after 20us since quiet -> trigger })";

class EthernetLoad : public ::testing::TestWithParam<std::tuple<std::uint32_t, FrameLoad>> {};

TEST_P(EthernetLoad, NothingIsLostOnABusThatStallsAFifthOfTheTime) {
  const auto [gbps, load] = GetParam();
  const std::uint64_t frames = number_from("IBSCOPE_PACKETS", load.short_run);
  EthernetRig rig(gbps, 1);
  rig.link.timing = sim::Timing::kFlood;
  rig.link.directions[0].ppm = rig.link.directions[1].ppm = 100;
  rig.board.bus.stall_share = 0.2;
  rig.open_with(
      rig.front_end_for([sent = load, frames] { return std::make_unique<Flood>(sent, frames); }));
  rig.device->configure({.trigger = trigger::Program::parse(kKeyedStep)});
  rig.device->arm();

  std::array<std::uint32_t, hw::kDirections> next{0, 1};
  std::uint64_t wire_bytes = 0;
  std::uint64_t first_ns = 0;
  std::uint64_t last_ns = 0;
  Record record;
  for (device::Read outcome{}; (outcome = rig.device->read(record)) != device::Read::kEnd;) {
    if (outcome != device::Read::kRecord || record.kind == Kind::kLinkState) continue;
    ASSERT_EQ(record.kind, Kind::kDataPacket);
    ASSERT_EQ(record.errors, 0);
    ASSERT_TRUE(std::ranges::equal(record.bytes, load.frame(next[record.dir]).bytes))
        << "frame " << next[record.dir];
    ASSERT_GE(record.time_ns, last_ns);
    next[record.dir] += 2;
    if (wire_bytes == 0) first_ns = record.time_ns;
    last_ns = record.time_ns;
    wire_bytes += record.bytes.size() + ethernet::kFramingBytes;
  }
  EXPECT_EQ(next[0] / 2 + next[1] / 2, frames);
  EXPECT_GT(8 * static_cast<double>(wire_bytes) / 2 / static_cast<double>(last_ns - first_ns),
            0.9999 * gbps);
  // A backlog would show as a long end. The last frames take their time on the link, and less than
  // that again on their way through the engine.
  const device::Status status = rig.device->status();
  EXPECT_EQ(status.counters[0], frames);
  EXPECT_EQ(status.triggers, 0U);
  EXPECT_LT(status.start_time_ns + status.elapsed_ns - last_ns, 2 * rig.wire_ns(load.most) + 1500);
}

constexpr FrameLoad kSmallest{"64B", 60, 60, 30'000};
constexpr FrameLoad kLarge{"4KiB", 4154, 4154, 600};
constexpr FrameLoad kMixed{"mixed", 60, 4154, 2000};
// Each of these needs one more beat than the frame before it in size, or one more cycle of the bus.
constexpr FrameLoad kWithPreview{"66B", 62, 62, 10'000};
constexpr FrameLoad kTwoWords{"69B", 65, 65, 30'000};
constexpr FrameLoad kOverOneBusBeat{"117B", 113, 113, 10'000};

constexpr auto kLoadName = [](const auto& test) {
  return fmt::format("{}g_{}", std::get<0>(test.param), std::get<1>(test.param).name);
};
INSTANTIATE_TEST_SUITE_P(Each, EthernetLoad,
                         ::testing::Combine(::testing::ValuesIn(kLaneRates),
                                            ::testing::Values(kSmallest, kLarge, kMixed)),
                         kLoadName);
INSTANTIATE_TEST_SUITE_P(Wide, EthernetLoad,
                         ::testing::Combine(::testing::Values(ethernet::kMacGbps),
                                            ::testing::Values(kSmallest, kWithPreview, kTwoWords,
                                                              kOverOneBusBeat, kLarge, kMixed)),
                         kLoadName);

}  // namespace
}  // namespace ibscope::testing
