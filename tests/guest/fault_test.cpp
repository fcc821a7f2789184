// The driver does not trust its card.
#include "guest/kernel_health.hpp"
#include "guest/raw_device.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/error.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

class Fault : public ::testing::Test {
 protected:
  void SetUp() override {
    allow_refused_transfers();
    connect_endless_traffic();
  }

  // As a user would mend a card: with a reset, or by having it found again.
  void TearDown() override {
    card("fault none");
    ASSERT_EQ(write_text(kPciDevice + "remove", "1"), 0);
    ASSERT_EQ(write_text("/sys/bus/pci/rescan", "1"), 0);
    const Packets sent = numbered(10, 100);
    connect({sent});
    const auto mended = device::open_kernel_device(kNode);
    mended->configure({.buffer_bytes = 16});
    mended->arm();
    expect_same(drain(*mended).packets(), sent);
  }

  static void expect_failure(const char* fault, int error, const char* logged) {
    expect_in_kernel_log(logged);
    const std::uint64_t faults = read_number(kSysfs + "statistics/faults");
    RawDevice raw;
    raw.begin();
    card(std::string("fault ") + fault);
    EXPECT_EQ(raw.wait_for_the_end(), error);
    EXPECT_EQ(raw.poll_events(0), POLLIN | POLLERR);
    EXPECT_EQ(read_number(kSysfs + "statistics/faults"), faults + 1);
    if (error != ENODEV) {
      EXPECT_FALSE(is_bus_master());
    }
  }
};

TEST_F(Fault, AWildWritePointer) { expect_failure("wild-pointer", EPROTO, "outside the ring"); }
TEST_F(Fault, AMissingInterrupt) { expect_failure("no-interrupt", ETIMEDOUT, "did not arrive"); }
TEST_F(Fault, ABusError) { expect_failure("bus-error", EIO, "the bus refused"); }
TEST_F(Fault, AnEngineThatResetsItself) { expect_failure("engine-reset", ECONNRESET, "reset"); }
TEST_F(Fault, AnFpgaThatIsReloaded) { expect_failure("power-cycle", ENODEV, "does not answer"); }

TEST_F(Fault, ReadsOfAllOnes) {
  expect_failure("all-ones", ENODEV, "does not answer");
  EXPECT_THAT(message_of<IoError>([] { device::open_kernel_device(kNode); }), HasSubstr("gone"));
  card("fault power-cycle");
}

TEST_F(Fault, WhatCameBeforeALostInterruptCanStillBeRead) {
  expect_in_kernel_log("did not arrive");
  const Packets sent = numbered(20, 100);
  connect({sent});
  card("fault no-interrupt");
  const auto device = device::open_kernel_device(kNode);
  device->configure({.buffer_bytes = kWindowBytes});
  device->arm();
  std::vector<Saved> packets;
  EXPECT_THAT(message_of<IoError>([&] {
                Record record;
                for (device::Read got{}; (got = device->read(record)) != device::Read::kEnd;) {
                  if (got == device::Read::kRecord && record.is_packet())
                    packets.emplace_back(record);
                }
              }),
              HasSubstr("interrupt did not arrive"));
  expect_same(packets, sent);
}

TEST_F(Fault, ALostInterruptAtTheEndOfAWindowIsReported) {
  expect_in_kernel_log("did not arrive");
  connect({numbered(20, 100)});
  card("fault no-interrupt");
  const auto device = device::open_kernel_device(kNode);
  device->configure({.mode = hw::Mode::kManual, .buffer_bytes = 4096});
  device->arm();
  device->stop();
  EXPECT_THAT(message_of<IoError>([&] { drain(*device); }), HasSubstr("interrupt did not arrive"));
}

TEST_F(Fault, ABusErrorKeepsWhatWasCommittedOfAWindow) {
  expect_in_kernel_log("the bus refused");
  const auto device = device::open_kernel_device(kNode);
  for (const bool triggers : {true, false}) {
    card("fault none");
    device->configure({.mode = hw::Mode::kManual, .buffer_bytes = 8 * kWindowBytes});
    device->arm();
    if (triggers) device->press_button();
    ASSERT_TRUE(eventually([&] { return device->status().written_bytes > 100'000; }));
    card("fault bus-error");
    const Capture capture = drain_until_failure(*device, "the bus refused");
    EXPECT_EQ(capture.trigger().has_value(), triggers);
    // The last record may be committed in part.
    EXPECT_GT(capture.ring_bytes() + hw::kMaxPacketBytes, device->status().written_bytes);
  }
}

TEST_F(Fault, ABlockOfAnUnknownMajorVersionIsRefused) {
  expect_in_kernel_log("block MATCH has major version 1");
  allow_in_kernel_log("no BusEngine");
  allow_in_kernel_log("failed with error");
  card("fault major-version");
  ASSERT_EQ(write_text(kPciDriver + "unbind", kSlot), 0);
  EXPECT_EQ(write_text(kPciDriver + "bind", kSlot), EPROTONOSUPPORT);
}

TEST_F(Fault, NoiseOnEveryKindOfRead) {
  allow_in_kernel_log("capture failed");
  allow_in_kernel_log("no BusEngine");
  allow_in_kernel_log("failed with error");
  connect({numbered(100, 300)});
  card("fault noise");
  int failures = 0;
  for (int round = 0; round < 40; ++round) {
    try {
      if (round % 4 == 0 || !std::filesystem::exists(kNode)) {
        write_text(kPciDriver + "unbind", kSlot);
        write_text(kPciDriver + "bind", kSlot);
      }
      const auto device = device::open_kernel_device(kNode);
      device->configure(
          {.mode = round % 2 == 0 ? hw::Mode::kStream : hw::Mode::kManual, .buffer_bytes = 4096});
      device->arm();
      drain(*device);
    } catch (const std::runtime_error&) {
      ++failures;
    }
  }
  EXPECT_GT(failures, 5);
}

TEST_F(Fault, DmaThatCannotBeStoppedKeepsItsPages) {
  if (booted_with("intel_iommu=on") || booted_with("swiotlb=force"))
    GTEST_SKIP() << "removal would take the mappings that the card still uses";
  expect_in_kernel_log("DMA cannot be stopped");
  {
    RawDevice raw;
    raw.begin();
    expect_kept_pages(static_cast<std::int64_t>(raw.config.ring_bytes / hw::kPageBytes));
    card("fault unstoppable");
  }
  EXPECT_TRUE(is_bus_master());
  EXPECT_EQ(RawDevice().configure(), EPROTO);
  ASSERT_EQ(write_text(kPciDevice + "reset", "1"), 0);
  EXPECT_EQ(RawDevice().configure(), 0);
}

}  // namespace
}  // namespace ibscope::testing
