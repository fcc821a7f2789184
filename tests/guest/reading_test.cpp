// The ways to get at the ring: mmap, read and poll.
#include <sys/time.h>

#include <csignal>

#include "guest/kernel_health.hpp"
#include "guest/raw_device.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/crc.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

// In pieces that fit neither records nor pages. Gives 0 at the end of the run, or errno.
int read_on(const RawDevice& raw, std::vector<std::uint8_t>& stream) {
  std::array<std::uint8_t, 5003> piece{};
  ssize_t size = 0;
  while ((size = read(raw.file.get(), piece.data(), piece.size())) > 0)
    stream.insert(stream.end(), piece.begin(), piece.begin() + size);
  return size == 0 ? 0 : errno;
}

TEST(Read, BlockingGivesTheRecordsAndThenTheEnd) {
  // More than the ring holds, and less than ring and engine hold together.
  const Packets sent = numbered(90, 1000);
  connect({sent});
  RawDevice raw;
  raw.config.window_bytes = 16;
  ASSERT_EQ(raw.configure(), 0);
  ASSERT_EQ(raw.start(), 0);
  EXPECT_EQ(read(raw.file.get(), MAP_FAILED, 16) < 0 ? errno : 0, EFAULT);
  std::vector<std::uint8_t> stream;
  EXPECT_EQ(read_on(raw, stream), 0);
  EXPECT_GT(stream.size(), raw.config.ring_bytes);
  const Capture capture = records_in(stream);
  expect_same(capture.packets(), sent);
  EXPECT_EQ(capture.records.back().kind, Kind::kEnd);
}

TEST(Read, NonBlockingFollowsPoll) {
  const Packets sent = numbered(50, 100);
  connect({sent, false});
  RawDevice raw(O_RDWR | O_NONBLOCK);
  std::vector<std::uint8_t> stream;
  ASSERT_EQ(raw.configure(), 0);
  EXPECT_EQ(read_on(raw, stream), ENODATA);
  ASSERT_EQ(raw.start(), 0);
  while (records_in(stream).packets().size() < sent.size()) {
    ASSERT_EQ(raw.poll_events(kPatienceMs), POLLIN);
    const std::size_t before = stream.size();
    ASSERT_EQ(read_on(raw, stream), EAGAIN);
    ASSERT_GT(stream.size(), before);
  }
  ASSERT_EQ(raw.call(IBSCOPE_IOC_STOP), 0);
  while (raw.poll_events(kPatienceMs) == POLLIN) read_on(raw, stream);
  EXPECT_EQ(raw.poll_events(0), POLLIN | POLLHUP);
  EXPECT_EQ(read_on(raw, stream), 0);
  expect_same(records_in(stream).packets(), sent);
}

TEST(Read, IsNotForWindowsAndASignalEndsAWait) {
  connect({{}, false});
  RawDevice raw;
  raw.config.mode = IBSCOPE_MODE_MANUAL;
  ASSERT_EQ(raw.configure(), 0);
  ASSERT_EQ(raw.start(), 0);
  std::vector<std::uint8_t> stream;
  EXPECT_EQ(read_on(raw, stream), EOPNOTSUPP);
  EXPECT_EQ(raw.poll_events(50), 0);

  const auto before = std::signal(SIGALRM, [](int) {});
  const itimerval often{{0, 50'000}, {0, 50'000}};
  const itimerval never{};
  setitimer(ITIMER_REAL, &often, nullptr);
  EXPECT_EQ(raw.wait(), EINTR);
  setitimer(ITIMER_REAL, &never, nullptr);
  std::signal(SIGALRM, before);

  ASSERT_EQ(raw.call(IBSCOPE_IOC_CANCEL), 0);
  EXPECT_EQ(raw.wait(), ECANCELED);
}

TEST(Ring, IsReadOnlyAndStaysWhileItIsMapped) {
  RawDevice raw;
  ASSERT_EQ(raw.configure(), 0);
  EXPECT_EQ(raw.map(PROT_READ | PROT_WRITE) ? 0 : errno, EPERM);
  EXPECT_FALSE(Mapping(raw.config.ring_bytes + 1, PROT_READ, MAP_SHARED, raw.file.get()));
  EXPECT_FALSE(Mapping(1, PROT_READ, MAP_SHARED, raw.file.get(), off_t{1} << 40));
  Mapping ring = raw.map();
  EXPECT_NE(mprotect(ring.bytes().data(), hw::kPageBytes, PROT_WRITE), 0);
  raw.config.window_bytes *= 2;
  EXPECT_EQ(raw.configure(), EBUSY);
  ring = {};
  EXPECT_EQ(raw.configure(), 0);
}

TEST(Ring, WrapsAThousandTimes) {
  connect_endless_traffic();
  const auto card = device::open_kernel_device(kNode);
  card->configure({.buffer_bytes = 16});
  card->arm();
  ASSERT_EQ(read_number(kSysfs + "ring_bytes"), hw::kSmallestRingBytes);
  std::uint64_t bytes = 0;
  std::uint64_t packets = 0;
  std::uint64_t lost = 0;
  std::uint64_t last_ns = 0;
  bool stopped = false;
  Record record;
  for (device::Read outcome{}; (outcome = card->read(record)) != device::Read::kEnd;) {
    if (outcome != device::Read::kRecord) continue;
    // What is left from an earlier lap would be too early, or would spoil a CRC.
    ASSERT_GE(record.time_ns, std::exchange(last_ns, record.time_ns));
    ASSERT_TRUE(!record.is_packet() || protocol::check_packet(record.kind, record.bytes) == 0);
    packets += record.is_packet();
    lost += record.gap.packets;
    bytes += device::record_bytes(record);
    if (bytes > 1000 * hw::kSmallestRingBytes && !std::exchange(stopped, true)) card->stop();
  }
  const device::Status status = card->status();
  EXPECT_TRUE(stopped);
  EXPECT_EQ(std::pair(packets, lost), std::pair(status.recorded, status.lost));
  EXPECT_EQ(bytes + device::record_bytes({.kind = Kind::kEnd}), status.written_bytes);
}

TEST(Ring, AReaderThatStallsGetsGapsWithExactCounts) {
  const Packets sent = numbered(3000, 100);
  connect({sent, false}, "--timing packed");
  const auto card = device::open_kernel_device(kNode);
  card->configure({.buffer_bytes = 16});
  card->arm();
  ASSERT_TRUE(eventually([&] {
    const device::Status status = card->status();
    return status.recorded + status.lost == sent.size();
  }));
  card->stop();
  const Capture capture = drain(*card);
  std::size_t next = 0;
  for (const Saved& record : capture.records) {
    next += record.gap.packets;
    if (record.view().is_packet()) expect_same({record}, {sent.at(next++)});
  }
  EXPECT_EQ(next, sent.size());
  EXPECT_GT(capture.lost(), 1000U);
  EXPECT_EQ(read_number(kSysfs + "statistics/lost"), capture.lost());
}

TEST(Ring, LiesAbove4GiBAndBehindTheIommuIfThereIsOne) {
  if (booted_with("swiotlb=force")) GTEST_SKIP() << "bounce buffers are low";
  const Packets sent = numbered(100, 4000);
  connect({sent});
  bus_counts();
  const auto card = device::open_kernel_device(kNode);
  card->arm();
  expect_same(drain(*card).packets(), sent);
  auto counts = bus_counts();
  EXPECT_GT(counts["writes"], 100U);
  EXPECT_EQ(counts["writes_above_4gib"], counts["writes"]);
  EXPECT_EQ(counts["translated"] > counts["writes"], booted_with("intel_iommu=on"));
  EXPECT_EQ(counts["stray"] + counts["refused"], 0U);
}

TEST(Ring, CanBeFarLargerThanAnyOnePieceOfMemory) {
  if (booted_with("swiotlb=force")) GTEST_SKIP() << "bounce buffers are few";
  const Packets sent = numbered(10, 100);
  connect({sent});
  const auto card = device::open_kernel_device(kNode);
  EXPECT_THAT(message_of<IoError>([&] { card->configure({.buffer_bytes = 4ULL << 30}); }),
              HasSubstr("not enough free memory"));
  card->configure({.buffer_bytes = 128 << 20});
  card->arm();
  expect_same(drain(*card).packets(), sent);
}

TEST(Interrupts, AreModeratedAsSysfsSays) {
  const auto interrupts_with = [](const char* bytes) {
    connect({numbered(500, 1000)}, "--timing packed");
    EXPECT_EQ(write_text(kSysfs + "interrupt_bytes", bytes), 0);
    const std::uint64_t before = read_number(kSysfs + "statistics/interrupts");
    RawDevice raw;
    raw.begin();
    EXPECT_EQ(raw.wait_for_the_end(), 0);
    return read_number(kSysfs + "statistics/interrupts") - before;
  };
  const std::string delay = contents_of(kSysfs + "interrupt_delay_us");
  EXPECT_EQ(write_text(kSysfs + "interrupt_delay_us", "1000001"), ERANGE);
  EXPECT_EQ(write_text(kSysfs + "interrupt_delay_us", "1000000"), 0);
  // The run is a little over 512 KiB.
  EXPECT_GT(interrupts_with("1"), 3U);
  EXPECT_LE(interrupts_with("262144"), 3U);
  write_text(kSysfs + "interrupt_delay_us", delay);
}

TEST(Time, ComesFromTheHostIfTheBoardHasNoCalendar) {
  const auto now_ns = [] { return std::chrono::system_clock::now().time_since_epoch().count(); };
  const Packets sent = numbered(1, 0);
  for (const bool calendar : {true, false}) {
    connect({sent}, calendar ? "" : "--clock host");
    const auto card = device::open_kernel_device(kNode);
    const std::uint64_t before_ns = now_ns();
    card->arm();
    const std::uint64_t after_ns = now_ns();
    const Capture capture = drain(*card);
    if (calendar) {
      EXPECT_LT(capture.packets().at(0).time_ns + 100 - sent[0].time_ns, 200U);
    } else {
      EXPECT_LT(capture.status.start_time_ns - before_ns, after_ns - before_ns);
    }
  }
}

}  // namespace
}  // namespace ibscope::testing
