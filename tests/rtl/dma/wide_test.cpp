// The DMA of the wide engine, whose bus has 1,024 bits.
#include "rtl/eth/frames.hpp"

namespace ibscope::testing {
namespace {

Packets frames_of_up_to(std::size_t most_bytes, std::uint32_t count, Random& random) {
  Packets frames;
  for (std::uint32_t number = 0; number < count; ++number) {
    frames.emplace_back(roce_frame(random.between(60, most_bytes), number)).time_ns +=
        number * most_bytes / 6;
  }
  return frames;
}

TEST(WideDma, ASmallRingWrapsManyTimesOnAnyBus) {
  for (const std::uint64_t seed : seeds(8)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    EthernetRig rig(ethernet::kMacGbps, seed);
    // From 160 to 167 pages, so that the last descriptor ends at each of its entries.
    rig.settings.buffer_bytes = (152 + seed % 8) * hw::kPageBytes;
    rig.board.bus = {.latency_ns = random.below(1000),
                     .stall_share = 0.5 * random.fraction(),
                     .stall_ns = random.below(300)};
    const Packets sent = frames_of_up_to(6000, 700, random);
    const Capture capture = rig.record(sent);
    expect_good_frames(capture.packets(), sent);
    EXPECT_GT(capture.status.written_bytes, 3 * rig.settings.buffer_bytes);
  }
}

TEST(WideDma, AHostThatStopsReadingGetsAGapNotOverwrittenData) {
  Random random(1);
  const Packets sent = frames_of_up_to(200, 4000, random);
  EthernetRig rig(ethernet::kMacGbps, 1);
  rig.settings.buffer_bytes = 4096;
  rig.open(sent);
  rig.device->configure(rig.settings);
  rig.device->arm();
  rig.bench->run_cycles(20'000);
  const Capture capture = drain(*rig.device);
  EXPECT_GT(capture.lost(), 0U);
  EXPECT_EQ(capture.packets().size() + capture.lost(), sent.size());
  for (const Saved& frame : capture.packets())
    expect_good_frames({frame}, {sent.at(number_of(frame))});
}

}  // namespace
}  // namespace ibscope::testing
