// What is left of a window when its run breaks off, and which versions of an image the host drives.
#include <gmock/gmock.h>

#include <functional>

#include "ibscope/error.hpp"
#include "rtl/rig.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

// A packet with this payload takes 1,072 bytes of the buffer.
constexpr std::size_t kWindowPayload = 1024;
constexpr std::uint64_t kWindowRecordBytes = 1072;

// The engine behind a cable: the host has only what it has uploaded.
class Cable final : public device::Transport {
 public:
  explicit Cable(std::shared_ptr<sim::Bench> bench) : bench_(std::move(bench)) {}

  std::uint32_t read(std::uint32_t address) override {
    require_plug();
    return on_read(address, bench_->read(address));
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    require_plug();
    bench_->write(address, value);
  }
  device::Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) override {
    device::Ring ring = bench_->allocate_ring(bytes, segments);
    copy_.assign(ring.memory.size(), 0xFF);
    board_ram_ = std::exchange(ring.memory, copy_);
    return ring;
  }
  void upload(std::uint64_t offset, std::uint64_t bytes) override {
    is_plugged_ &= uploaded + bytes <= unplug_after;
    require_plug();
    std::ranges::copy(board_ram_.subspan(offset, bytes), &copy_[offset]);
    uploaded += bytes;
  }
  void wait() override { bench_->wait(); }
  std::int64_t epoch_ns() override { return bench_->epoch_ns(); }

  std::function<std::uint32_t(std::uint32_t address, std::uint32_t value)> on_read =
      [](std::uint32_t, std::uint32_t value) { return value; };
  std::uint64_t unplug_after = UINT64_MAX;
  std::uint64_t uploaded = 0;

 private:
  void require_plug() const {
    if (!is_plugged_) throw IoError("unplugged");
  }

  std::shared_ptr<sim::Bench> bench_;
  Bytes board_ram_;
  std::vector<std::uint8_t> copy_;
  bool is_plugged_ = true;
};

std::shared_ptr<Cable> behind_a_cable(Rig& rig) {
  auto cable = std::make_shared<Cable>(rig.bench);
  rig.device = device::open_engine(cable, "cable");
  return cable;
}

void start(Rig& rig) {
  rig.device->configure(rig.settings);
  rig.device->arm();
}

void run_to_the_end(Rig& rig) {
  while (rig.device->status().state != hw::RunState::kIdle) rig.bench->run_cycles(1000);
}

// The PSNs of the packets, each of which is as it was sent.
std::vector<std::uint32_t> checked_psns(const Capture& capture, const Packets& sent) {
  std::vector<std::uint32_t> psns;
  for (const Saved& packet : capture.packets()) {
    expect_same({packet}, {sent.at(psn_of(packet))});
    psns.push_back(psn_of(packet));
  }
  return psns;
}

TEST(BrokenRun, ABusErrorKeepsTheWindowUpToTheLastCommittedPacket) {
  const Packets sent = numbered(400, kWindowPayload);
  // Before the trigger, in a ring that has wrapped or not; around the trigger; and after it.
  for (const std::uint64_t burst : {20, 150, 208, 211, 214, 240}) {
    SCOPED_TRACE(burst);
    Rig rig;
    rig.board.bus.refused_burst = burst;
    rig.trigger_on("bth.psn == 200");
    rig.settings.buffer_bytes = 100 * kWindowRecordBytes;
    rig.open(sent);
    behind_a_cable(rig);
    start(rig);
    const Capture capture = drain_until_failure(*rig.device, "the bus refused");
    const auto psns = checked_psns(capture, sent);
    // Training and skip sets take less room than one packet.
    const std::uint64_t committed = rig.device->status().written_bytes / kWindowRecordBytes;
    ASSERT_FALSE(psns.empty());
    EXPECT_THAT(committed - (psns.back() + 1), ::testing::AnyOf(0U, 1U));
    EXPECT_EQ(psns.back() - psns.front() + 1, psns.size());
    if (capture.trigger()) {
      EXPECT_NEAR(psns.front(), 150, 1);
    } else {
      EXPECT_LT(psns.back(), 200U);
      EXPECT_GE(psns.size(), std::min(psns.back() + 1, 49U));
    }
  }
}

// On a slow bus, the recorder is several segments ahead of what is committed.
TEST(BrokenRun, ABusErrorKeepsEverySegmentThatWasCommitted) {
  const Packets sent = numbered(600, 20, 100);
  Rig rig;
  rig.board.bus.latency_ns = 3000;
  rig.trigger_on("10 times bth");
  rig.settings.segments = 50;
  rig.settings.buffer_bytes = 50 * 512;
  const auto whole = checked_psns(rig.record(sent), sent);
  std::size_t kept = 0;
  for (const std::uint64_t burst : {10, 11, 25, 40}) {
    SCOPED_TRACE(burst);
    rig.board.bus.refused_burst = burst;
    rig.open(sent);
    behind_a_cable(rig);
    start(rig);
    run_to_the_end(rig);
    const Capture capture = drain_until_failure(*rig.device, "the bus refused");
    const auto psns = checked_psns(capture, sent);
    const std::uint64_t closed = rig.block(hw::dma::kType).read(hw::dma::kClosedSegments);
    ASSERT_GT(closed, 1U);
    EXPECT_GT(rig.device->status().triggers, closed + 1);
    EXPECT_EQ(capture.of(Kind::kEnd).size(), closed);
    ASSERT_GE(psns.size(), std::max(kept, 7 * closed));
    EXPECT_TRUE(std::equal(psns.begin(), psns.begin() + 7 * closed, whole.begin()));
    kept = psns.size();
  }
}

TEST(BrokenRun, AnUnplugKeepsAllThatWasUploaded) {
  const Packets sent = numbered(2400, kWindowPayload);
  Rig rig;
  rig.link.speed.rate = hw::Rate::kQdr;
  rig.trigger_on("bth.psn == 700");
  rig.open(sent);
  // In the first the oldest record has not arrived, and in the second it has.
  for (const std::uint64_t arrived : {1100 << 10, 2200 << 10}) {
    SCOPED_TRACE(arrived);
    const auto cable = behind_a_cable(rig);
    cable->unplug_after = arrived;
    start(rig);
    run_to_the_end(rig);
    const Capture capture = drain_until_failure(*rig.device, "unplugged");
    const auto psns = checked_psns(capture, sent);
    EXPECT_EQ(psn_of(capture.trigger().value()), 700U);
    EXPECT_EQ(psns.back() - psns.front() + 1, psns.size());
    EXPECT_GE(cable->uploaded, 1U << 20);
    EXPECT_GT(capture.ring_bytes() + 3 * kWindowRecordBytes, cable->uploaded);
  }
}

TEST(BrokenRun, AnUploadLimitDoesNotHoldBackAWindowThatStaysOpen) {
  const Packets sent = numbered(40, kWindowPayload);
  Rig rig;
  rig.board.stop_at_end = false;
  rig.trigger_on("bth.psn == 37");
  rig.settings.upload_bytes = 20 * kWindowRecordBytes;
  rig.open(sent);
  behind_a_cable(rig);
  start(rig);
  Capture capture;
  Record record;
  for (int waits = 0; capture.packets().size() < 12;) {
    if (rig.device->read(record) == device::Read::kRecord) {
      capture.records.emplace_back(record);
    } else {
      ASSERT_LT(++waits, 30);
    }
  }
  EXPECT_NEAR(checked_psns(capture, sent).front(), 27, 1);
}

TEST(BlockVersion, AnUnknownMajorVersionIsRefusedAndALaterVersionIsNot) {
  Rig rig;
  rig.open(numbered(1, 0));
  for (const std::uint32_t block :
       {hw::identity::kAddress, hw::link::kAddress, hw::recorder::kAddress, hw::dma::kAddress,
        hw::match::kAddress, hw::sequencer::kAddress}) {
    const auto open_with = [&](hw::BlockHeader more) {
      const auto cable = std::make_shared<Cable>(rig.bench);
      cable->on_read = [=](auto address, auto value) {
        return address == block ? value + more.pack() : value;
      };
      return device::open_engine(cable, "cable");
    };
    EXPECT_NO_THROW(open_with({.version = 1}));
    EXPECT_THAT(message_of<IoError>([&] { open_with({.major_version = 1}); }),
                ::testing::HasSubstr("has major version 1"));
  }
}

TEST(BlockVersion, AnImageOfTheFirstReleaseStillGivesItsWindows) {
  const Packets sent = numbered(300, 100);
  Rig rig;
  rig.trigger_on("bth.psn in {100, 200}");
  rig.settings.segments = 2;
  rig.settings.buffer_bytes = 8192;
  const auto whole = checked_psns(rig.record(sent), sent);
  const auto cable = std::make_shared<Cable>(rig.bench);
  cable->on_read = [](std::uint32_t address, std::uint32_t value) {
    EXPECT_NE(address, hw::dma::kAddress + hw::dma::kClosedSegments.offset);
    EXPECT_NE(address, hw::sequencer::kAddress + hw::sequencer::kDeadlineNs.offset);
    return address == hw::dma::kAddress         ? 0x4'0001U
           : address == hw::sequencer::kAddress ? 0x6'0002U
                                                : value;
  };
  rig.device = device::open_engine(cable, "cable");
  EXPECT_EQ(checked_psns(rig.run(), sent), whole);
}

}  // namespace
}  // namespace ibscope::testing
