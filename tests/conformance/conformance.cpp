#include "conformance/conformance.hpp"

#include <algorithm>

#include "ibscope/error.hpp"

namespace ibscope::testing {
namespace {

using device::Settings;
using hw::Mode;
using hw::StopReason;
using trigger::Expression;
using trigger::Program;

// A packet with this payload takes 64 bytes of the buffer.
constexpr std::size_t kPayload = 20;
constexpr std::uint64_t kRecordBytes = 64;
constexpr std::uint64_t kSpacingNs = 100;

Capture run(device::Device& device, const Settings& settings) {
  device.configure(settings);
  device.arm();
  return drain(device);
}

Settings triggered_by(std::size_t psn) {
  return {.mode = Mode::kEvent, .trigger = Program::parse("bth.psn == " + std::to_string(psn))};
}

Packets slice(const Packets& packets, std::size_t first, std::size_t count) {
  return {packets.begin() + static_cast<std::ptrdiff_t>(first),
          packets.begin() + static_cast<std::ptrdiff_t>(first + count)};
}

void wait_for_packets(device::Device& device, std::uint64_t count, std::vector<Saved>& records) {
  Record record;
  while (device.status().recorded < count) {
    if (device.read(record) == device::Read::kRecord) records.emplace_back(record);
  }
}

TEST_P(Conformance, StreamGivesEveryPacketAndCountsThem) {
  const Packets sent =
      generate_all({.packets = 400, .most_payload = 5000, .grh_share = 0.2, .fault_share = 0.05});
  const Capture capture = run(*GetParam().open({sent}), {});
  expect_same(capture.packets(), sent);
  EXPECT_EQ(capture.status.state, hw::RunState::kIdle);
  EXPECT_EQ(capture.status.stop_reason, StopReason::kExternal);
  EXPECT_EQ(capture.status.recorded, sent.size());
  EXPECT_FALSE(capture.status.trigger_time_ns);
  for (const int dir : {0, 1}) {
    device::DirectionStatus expected;
    for (const Packet& packet : in_direction(sent, dir)) {
      ++(packet.kind == Kind::kDataPacket ? expected.data_packets : expected.link_packets);
      expected.bytes += packet.bytes.size();
      expected.errors += sim::to_record(packet).errors != 0;
    }
    const device::DirectionStatus& counted = capture.status.directions[dir];
    EXPECT_EQ(
        std::tie(counted.data_packets, counted.link_packets, counted.bytes, counted.errors),
        std::tie(expected.data_packets, expected.link_packets, expected.bytes, expected.errors));
  }
}

TEST_P(Conformance, SnapshotStopsWhenTheBufferIsFull) {
  const Packets sent = numbered(3000, kPayload, kSpacingNs);
  const auto device = GetParam().open({sent});
  for (const std::uint64_t buffer : {1000, 4096, 100'000}) {
    const Capture capture = run(*device, {.mode = Mode::kSnapshot, .buffer_bytes = buffer});
    EXPECT_EQ(capture.status.stop_reason, StopReason::kBufferFull);
    EXPECT_LE(capture.ring_bytes(), buffer);
    EXPECT_GT(capture.ring_bytes() + kRecordBytes, buffer / 16 * 16);
    expect_same(capture.packets(), slice(sent, 0, capture.status.recorded));
  }
}

TEST_P(Conformance, TheMarkedPacketIsTheOneThatMatchedAtAnyFillLevel) {
  constexpr std::uint64_t kBuffer = 200 * kRecordBytes;
  const Packets sent = numbered(3000, kPayload, kSpacingNs);
  const auto device = GetParam().open({sent});
  for (const double position : {0.0, 0.25, 0.5, 1.0}) {
    for (const std::size_t psn : {0, 7, 99, 150, 201, 2500}) {
      SCOPED_TRACE(::testing::Message() << "position " << position << ", PSN " << psn);
      Settings settings = triggered_by(psn);
      settings.buffer_bytes = kBuffer;
      settings.position = position;
      const Capture capture = run(*device, settings);
      const auto packets = capture.packets();
      ASSERT_EQ(psn_of(capture.trigger().value()), psn);
      EXPECT_EQ(capture.status.trigger_time_ns, capture.trigger()->time_ns);
      EXPECT_EQ(capture.status.stop_reason, StopReason::kBufferFull);
      expect_same(packets, slice(sent, psn_of(packets.front()), packets.size()));
      EXPECT_EQ(capture.status.recorded, psn_of(packets.back()) + 1U);

      // Ordered sets take the room of up to six packets.
      const double before = static_cast<double>(psn - psn_of(packets.front()));
      EXPECT_LE(before, 200 * position);
      EXPECT_GE(before, std::min<double>(200 * position - 6, static_cast<double>(psn)));
      EXPECT_LE(capture.ring_bytes(), kBuffer + (position == 1 ? kRecordBytes : 0));
      EXPECT_GT(capture.ring_bytes(), kBuffer - 2 * kRecordBytes);
    }
  }
}

TEST_P(Conformance, WithoutATriggerTheLastBufferIsKept) {
  const Packets sent = numbered(3000, kPayload, kSpacingNs);
  Settings settings = triggered_by(5000);
  settings.buffer_bytes = 100 * kRecordBytes;
  const Capture capture = run(*GetParam().open({sent}), settings);
  EXPECT_FALSE(capture.trigger());
  EXPECT_FALSE(capture.status.trigger_time_ns);
  const auto packets = capture.packets();
  EXPECT_NEAR(static_cast<double>(packets.size()), 99.5, 0.5);
  expect_same(packets, slice(sent, sent.size() - packets.size(), packets.size()));
}

TEST_P(Conformance, TheTriggerPacketIsKeptEvenIfDroppedOrTooLarge) {
  const Packets sent = numbered(10, 4096);
  Settings settings = triggered_by(6);
  settings.drop = Expression::parse("bth");
  settings.buffer_bytes = 1024;
  const Capture capture = run(*GetParam().open({sent}), settings);
  expect_same(capture.packets(), {sent[6]});
  EXPECT_EQ(capture.status.dropped, 6U);
}

TEST_P(Conformance, AStreamMarksItsTriggerAndGoesOn) {
  const Packets sent = numbered(500, kPayload, kSpacingNs);
  const Capture capture = run(*GetParam().open({sent}),
                              {.buffer_bytes = 1024, .trigger = Program::parse("bth.psn >= 40")});
  expect_same(capture.packets(), sent);
  EXPECT_EQ(psn_of(capture.trigger().value()), 40U);
}

TEST_P(Conformance, CountIsOfRecordedPackets) {
  const Packets sent = numbered(100, kPayload, kSpacingNs);
  const Capture capture =
      run(*GetParam().open({sent}), {.drop = Expression::parse("dir == 0"), .packet_limit = 7});
  expect_same(capture.packets(), slice(in_direction(sent, 1), 0, 7));
  EXPECT_EQ(capture.status.stop_reason, StopReason::kCount);
  EXPECT_EQ(capture.status.dropped, 7U);
}

TEST_P(Conformance, DurationEndsTheRunEvenInALongSilence) {
  for (const std::uint64_t spacing_ns : {10'000ULL, 10'000'000'000ULL}) {
    const Packets sent = numbered(20, kPayload, spacing_ns);
    const Capture capture = run(*GetParam().open({sent}), {.duration_ns = 9 * spacing_ns / 2});
    expect_same(capture.packets(), slice(sent, 0, 5));
    EXPECT_EQ(capture.status.stop_reason, StopReason::kDuration);
  }
}

TEST_P(Conformance, StopFlushesTheLastPacket) {
  const Packets sent = numbered(5, kPayload, kSpacingNs);
  const auto device = GetParam().open({sent, false});
  device->arm();
  Capture capture;
  wait_for_packets(*device, sent.size(), capture.records);
  EXPECT_EQ(device->status().state, hw::RunState::kRecording);
  device->stop();
  const Capture rest = drain(*device);
  capture.records.insert(capture.records.end(), rest.records.begin(), rest.records.end());
  expect_same(capture.packets(), sent);
  EXPECT_EQ(rest.status.stop_reason, StopReason::kCommand);
}

TEST_P(Conformance, SegmentsCanBeReadWhileTheLastOneStillGrows) {
  const Packets sent = numbered(1500, kPayload, kSpacingNs);
  const auto device = GetParam().open({sent, false});
  for (const auto& [segments, psns] : {std::pair(1U, "1490"), {3, "20, 1300, 1490"}}) {
    SCOPED_TRACE(psns);
    device->configure({.mode = Mode::kEvent,
                       .buffer_bytes = segments * 100 * kRecordBytes,
                       .trigger = Program::parse(std::string("bth.psn in {") + psns + "}"),
                       .drop = Expression::parse("skip"),
                       .segments = segments});
    device->arm();
    Capture live;
    Record record;
    for (int waits = 0; live.packets().empty() || psn_of(live.packets().back()) != 1499;) {
      while (device->read(record) == device::Read::kRecord) live.records.emplace_back(record);
      ASSERT_LT(waits += device->status().recorded == sent.size(), 100);
    }
    EXPECT_EQ(device->status().state, hw::RunState::kRecording);
    EXPECT_EQ(std::ranges::count_if(live.records, &Saved::trigger), segments);
    const auto packets = live.packets();
    expect_same({packets.end() - 55, packets.end()}, slice(sent, 1445, 55));
    device->stop();
    EXPECT_TRUE(drain(*device).packets().empty());
  }
}

TEST_P(Conformance, TheStatusTellsOfATimerThatStillRuns) {
  const auto device = GetParam().open({numbered(3, kPayload, kSpacingNs)});
  const auto due_ns = [&device](const char* trigger) {
    return run(*device, {.trigger = Program::parse(trigger)}).status.timeout_due_ns;
  };
  EXPECT_EQ(due_ns("state waiting { after 1s -> trigger }"), 1'000'000'000U);
  EXPECT_EQ(due_ns("state waiting { after 10ns -> trigger }"), std::nullopt);
}

TEST_P(Conformance, TheButtonTriggersInManualAndEventMode) {
  const Packets sent = numbered(5, kPayload, kSpacingNs);
  const auto device = GetParam().open({sent, false});
  for (const Settings& settings : {Settings{.mode = Mode::kManual}, triggered_by(99)}) {
    device->configure(settings);
    device->arm();
    std::vector<Saved> early;
    wait_for_packets(*device, sent.size(), early);
    device->press_button();
    device->stop();
    const Capture capture = drain(*device);
    expect_same(capture.packets(), sent);
    EXPECT_EQ(capture.trigger().value().kind, Kind::kButton);
    EXPECT_GT(capture.status.trigger_time_ns, capture.packets().back().time_ns);
  }
}

TEST_P(Conformance, RunsAreIndependentEvenIfOneIsAbandoned) {
  const Packets sent = numbered(300, 1000);
  const auto device = GetParam().open({sent});
  for (std::uint64_t abandoned_after : {1, 30, 200}) {
    device->configure({.trigger = Program::parse("bth"), .drop = Expression::parse("dir == 0")});
    device->arm();
    std::vector<Saved> unread;
    wait_for_packets(*device, abandoned_after / 2, unread);

    const Capture capture = run(*device, triggered_by(1000));
    expect_same(capture.packets(), sent);
    EXPECT_FALSE(capture.status.trigger_time_ns);
    EXPECT_EQ(capture.status.dropped, 0U);
  }
}

TEST_P(Conformance, RefusedSettingsLeaveTheLastOnesInForce) {
  const Packets sent = numbered(10, kPayload);
  const auto device = GetParam().open({sent});
  Record record;
  EXPECT_EQ(device->read(record), device::Read::kEnd);
  device->configure({.packet_limit = 4});
  EXPECT_THROW(device->configure({.buffer_bytes = 0}), InputError);
  EXPECT_THROW(device->configure({.mode = Mode::kEvent}), InputError);
  EXPECT_THROW(device->configure({.drop = Expression::parse("frame.number == 1")}), InputError);
  device->arm();
  EXPECT_EQ(drain(*device).packets().size(), 4U);
  EXPECT_EQ(device->read(record), device::Read::kEnd);
}

}  // namespace
}  // namespace ibscope::testing
