// Packets that are fed straight to the core, against the same packets on lanes. The lockstep tests
// hold the feed against the reference model too.
#include "rtl/eth/frames.hpp"

namespace ibscope::testing {
namespace {

std::vector<Saved> without_times(std::vector<Saved> records) {
  for (Saved& record : records) record.time_ns = 0;
  return records;
}

// Gives what was fed.
Capture expect_as_on_lanes(Rig& rig, const Packets& sent) {
  const std::vector<Saved> on_lanes = rig.record(sent).packets();
  const auto lanes = rig.front_end_for;
  rig.feed_packets();
  Capture capture = rig.record(sent);
  rig.front_end_for = lanes;
  const std::vector<Saved> fed = capture.packets();
  EXPECT_EQ(without_times(fed), without_times(on_lanes));
  for (std::size_t i = 0; i < std::min(fed.size(), on_lanes.size()); ++i)
    EXPECT_LE(std::abs(static_cast<std::int64_t>(fed[i].time_ns - on_lanes[i].time_ns)), 100) << i;
  return capture;
}

TEST(Feed, InfinibandsPacketsErrorsAndTriggerAreThoseOfTheLanes) {
  sim::TrafficOptions traffic = varied_traffic(3, 400);
  traffic.fault_share = 0.1;
  traffic.load = 0.2;
  const Packets sent = generate_all(traffic);
  Rig rig;
  rig.trigger_on("error.icrc then 3 times reth.dmalen > 0 and grh");
  EXPECT_TRUE(expect_as_on_lanes(rig, sent).trigger());
  rig.drop("payload[0:1] & 1 == 1 or aeth");
  const std::size_t kept = expect_as_on_lanes(rig, sent).packets().size();
  EXPECT_GT(kept, sent.size() / 4);
  EXPECT_LT(kept, sent.size() * 3 / 4);
}

// The matcher sees a frame's last bytes in a beat of their own, if the padding pushes them there.
TEST(Feed, FramesOfEveryLengthMatchToTheirLastByte) {
  Packets sent;
  for (std::uint32_t i = 0; i < 80; ++i) {
    Packet& frame = sent.emplace_back(roce_frame(60 + i / 2, i));
    frame.dir = i / 4 % 2;
    frame.time_ns += 1000 * std::uint64_t{i};
    frame.marked_bad = i % 7 == 0;
    store_big<std::uint32_t>(&frame.bytes[frame.bytes.size() - 4], i % 2 == 0 ? 0xC0FFEE11 : 0);
  }
  EthernetRig rig(40, 1);
  EXPECT_EQ(expect_as_on_lanes(rig, sent).packets().size(), sent.size());
  rig.drop("frame contains c0:ff:ee:11");
  EXPECT_EQ(expect_as_on_lanes(rig, sent).packets().size(), sent.size() / 2);
}

TEST(Feed, BothDirectionsSendABeatInNearlyEveryCycleAndNothingIsLost) {
  for (const Packets& sent : {numbered(6'000, 0, 1000), generate_all({.packets = 1'000})}) {
    Rig rig;
    rig.settings.buffer_bytes = 1 << 16;
    rig.feed_packets();
    rig.open(sent);
    const std::uint64_t before = rig.bench->core_cycles();
    expect_same(rig.run().packets(), sent);
    std::uint64_t beats = 0;
    for (const Packet& packet : sent) beats += packet.bytes.size() / hw::kGranuleBytes + 1;
    EXPECT_LT(rig.bench->core_cycles() - before, beats * 2 / 3);
  }
}

TEST(Feed, ARunThatIsStoppedHasAllBeforeTheStopAndTheNextStartsAnew) {
  const Packets sent = numbered(500, 500, 10'000);
  Rig rig;
  rig.feed_packets();
  rig.open(sent);
  rig.device->configure(rig.settings);
  rig.device->arm();
  rig.bench->run_cycles(700);
  rig.device->stop();
  const Capture stopped = drain(*rig.device);
  Packets before_stop = sent;
  std::erase_if(before_stop,
                [&](const Packet& one) { return one.time_ns > stopped.status.stop_time_ns; });
  EXPECT_GT(before_stop.size(), 100U);
  EXPECT_LT(before_stop.size(), 200U);
  expect_same(stopped.packets(), before_stop);

  rig.settings.packet_limit = 77;
  EXPECT_EQ(rig.run().packets().size(), 77U);
  rig.settings.packet_limit = 0;
  expect_same(rig.run().packets(), sent);
}

}  // namespace
}  // namespace ibscope::testing
