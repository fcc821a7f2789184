// Readers, cards and the module go away at bad moments.
#include <sys/wait.h>

#include <csignal>
#include <future>

#include "guest/kernel_health.hpp"
#include "guest/raw_device.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/error.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

void expect_a_good_capture() {
  const Packets sent = numbered(30, 200);
  connect({sent});
  const auto card = device::open_kernel_device(kNode);
  card->configure({.buffer_bytes = kWindowBytes});
  card->arm();
  expect_same(drain(*card).packets(), sent);
}

TEST(Lifetime, KillNineDuringCaptureStopsDmaAndFreesTheRing) {
  connect_endless_traffic();
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t runs = read_number(kSysfs + "statistics/runs");
    const pid_t reader = fork();
    if (reader == 0) {
      const auto card = device::open_kernel_device(kNode);
      card->configure({.buffer_bytes = kWindowBytes});
      card->arm();
      for (Record record;;) card->read(record);
    }
    EXPECT_TRUE(eventually([&] {
      return read_number(kSysfs + "statistics/runs") > runs &&
             read_number(kSysfs + "statistics/written_bytes") > round * 30'000ULL;
    }));
    EXPECT_TRUE(is_bus_master());
    kill(reader, SIGKILL);
    int status = 0;
    waitpid(reader, &status, 0);
    EXPECT_EQ(WTERMSIG(status), SIGKILL);
    EXPECT_FALSE(is_bus_master());
    EXPECT_EQ(read_number(kSysfs + "ring_bytes"), 0U);
  }
  expect_a_good_capture();
}

TEST(Lifetime, UnbindLeavesAMappedRingReadable) {
  const std::uint64_t cards = slab_objects_from("ibscope_probe", true);
  connect_endless_traffic();
  {
    RawDevice raw;
    raw.begin();
    const Mapping ring = raw.map();
    const Bytes recorded = ring.bytes().first(raw.progress.committed);
    const std::vector copy(recorded.begin(), recorded.end());
    ASSERT_EQ(write_text(kPciDriver + "unbind", kSlot), 0);
    EXPECT_FALSE(std::filesystem::exists(kNode));
    EXPECT_FALSE(is_bus_master());
    EXPECT_TRUE(std::ranges::equal(recorded, copy));
    EXPECT_EQ(raw.poll_events(0) & POLLERR, POLLERR);

    // The card comes back as a new device, and the old file stays dead.
    ASSERT_EQ(write_text(kPciDriver + "bind", kSlot), 0);
    expect_a_good_capture();
    ibscope_ioc_status status{sizeof status};
    EXPECT_EQ(raw.call(IBSCOPE_IOC_STATUS, &status), ENODEV);
    EXPECT_EQ(raw.start(), ENODEV);
    EXPECT_EQ(raw.configure(), ENODEV);
    raw.file = Descriptor();
    EXPECT_TRUE(std::ranges::equal(recorded, copy));
    if (booted_with("FZPU")) {
      EXPECT_EQ(slab_objects_from("ibscope_probe", true), cards + 1);
    }
  }
  EXPECT_EQ(slab_objects_from("ibscope_probe", true), cards);
}

TEST(Lifetime, RemovalWakesAReaderThatSleeps) {
  connect({{}, false});
  {
    RawDevice raw;
    raw.config.mode = IBSCOPE_MODE_MANUAL;
    ASSERT_EQ(raw.configure(), 0);
    ASSERT_EQ(raw.start(), 0);
    auto waiting = std::async(std::launch::async, [&raw] { return raw.wait(); });
    ASSERT_EQ(waiting.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
    ASSERT_EQ(write_text(kPciDevice + "remove", "1"), 0);
    EXPECT_EQ(waiting.get(), ENODEV);
  }
  ASSERT_EQ(write_text("/sys/bus/pci/rescan", "1"), 0);
  expect_a_good_capture();
}

TEST(Lifetime, AResetFailsTheRunAndTheNextOneWorks) {
  connect_endless_traffic();
  const auto card = device::open_kernel_device(kNode);
  card->configure({.buffer_bytes = kWindowBytes, .packet_limit = 1'000'000'000});
  card->arm();
  for (Record record; card->read(record) != device::Read::kRecord;) {
  }
  ASSERT_EQ(write_text(kPciDevice + "reset", "1"), 0);
  EXPECT_THAT(message_of<IoError>([&] { drain(*card); }), HasSubstr("the device was reset"));

  const Packets sent = numbered(30, 200);
  connect({sent});
  card->arm();
  expect_same(drain(*card).packets(), sent);
}

TEST(Lifetime, TheModuleLoadsAndUnloadsAHundredTimes) {
  connect_endless_traffic();
  for (int round = 0; round < 100 && !HasFailure(); ++round) {
    {
      RawDevice raw;
      raw.config.window_bytes = 16;
      raw.begin();
    }
    unload_module();
    EXPECT_FALSE(std::filesystem::exists(kNode));
    load_module();
  }
  expect_a_good_capture();
}

}  // namespace
}  // namespace ibscope::testing
