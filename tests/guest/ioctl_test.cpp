// The driver does not trust its user.
#include "guest/raw_device.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/error.hpp"
#include "random.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::array<unsigned long, 5> kCallsWithArgument{IBSCOPE_IOC_INFO, IBSCOPE_IOC_STATUS,
                                                          IBSCOPE_IOC_CONFIGURE, IBSCOPE_IOC_START,
                                                          IBSCOPE_IOC_WAIT};

// Programs that were built against these must keep working.
TEST(Ioctl, Version1KeepsItsNumbersAndSizes) {
  EXPECT_THAT(kCallsWithArgument, ::testing::ElementsAre(0xBD00, 0xBD01, 0xBD02, 0xBD03, 0xBD04));
  connect({numbered(3, 0)});
  const RawDevice raw;
  const auto call = [&raw](unsigned long request, std::vector<std::uint64_t> words) {
    words.resize(words.front() / 8);
    EXPECT_EQ(raw.call(request, words.data()), 0) << request;
    return words;
  };
  EXPECT_EQ(call(0xBD00, {56}).at(0) >> 32, IBSCOPE_ABI_VERSION);
  EXPECT_EQ(call(0xBD02, {80, 0, 4096}).back(), hw::kSmallestRingBytes);
  call(0xBD03, {16});
  EXPECT_TRUE(eventually([&] { return call(0xBD04, {48}).back() >> 32 == 1; }));
  EXPECT_EQ(call(0xBD01, {160}).at(6), 3U);
}

TEST(Ioctl, ABadSizeOrPointerIsAnError) {
  RawDevice raw;
  ASSERT_EQ(raw.configure(), 0);
  const Mapping pages(2 * hw::kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
  std::uint8_t* const first = pages.bytes().data();
  std::uint8_t* const hole = first + hw::kPageBytes;
  mprotect(hole, hw::kPageBytes, PROT_NONE);
  for (const unsigned long request : kCallsWithArgument) {
    SCOPED_TRACE(request);
    EXPECT_EQ(raw.call(request, nullptr), EFAULT);
    EXPECT_EQ(ioctl(raw.file.get(), request, 0xFFFF'FFFF'8100'0000) == 0 ? 0 : errno, EFAULT);
    store_little(hole - 4, 256U);
    EXPECT_EQ(raw.call(request, hole - 4), EFAULT);
    for (const auto& [size, error] :
         {std::pair(0U, EINVAL), {12U, EINVAL}, {4097U, E2BIG}, {UINT32_MAX, E2BIG}}) {
      store_little(first, size);
      EXPECT_EQ(raw.call(request, first), error) << size;
    }
    // A newer program that uses a field which this driver lacks.
    store_little(first, 2048U);
    first[2047] = 1;
    EXPECT_EQ(raw.call(request, first), E2BIG);
  }
  first[2047] = 0;
  EXPECT_EQ(raw.call(IBSCOPE_IOC_INFO, first), 0);
  mprotect(first, hw::kPageBytes, PROT_READ);
  EXPECT_EQ(raw.call(IBSCOPE_IOC_INFO, first), EFAULT);
  for (const unsigned long unknown : {0xBD0BUL, 0xBDFFUL, 0xBE00UL, 0x8038BD00UL})
    EXPECT_EQ(raw.call(unknown, first), ENOTTY);
}

TEST(Ioctl, BadSettingsAreRefusedAndChangeNothing) {
  const Packets sent = numbered(10, 0);
  connect({sent});
  RawDevice raw;
  raw.config.packet_limit = 4;
  ASSERT_EQ(raw.configure(), 0);
  using Config = ibscope_ioc_config;
  const std::vector<std::pair<Config, int>> cases{
      {{.window_bytes = 0}, EINVAL},
      {{.window_bytes = 17}, EINVAL},
      {{.flags = 1U << 31, .window_bytes = 16}, EINVAL},
      {{.mode = 4, .window_bytes = 16}, EINVAL},
      {{.segments = 2, .window_bytes = 16}, EINVAL},
      {{.mode = IBSCOPE_MODE_EVENT, .segments = UINT32_MAX, .window_bytes = 16}, EINVAL},
      {{.window_bytes = 16, .post_trigger_bytes = 32}, EINVAL},
      {{.window_bytes = 16, .lanes = {0, 0x80}}, EINVAL},
      {{.window_bytes = 16, .program_entries = UINT32_MAX}, EINVAL},
      {{.window_bytes = 16, .program = 8, .program_entries = 1}, EFAULT},
      {{.window_bytes = 16, .reserved = 1}, EINVAL},
      {{.window_bytes = UINT64_MAX - 15}, EFBIG},
      {{.mode = IBSCOPE_MODE_EVENT, .segments = 10'000, .window_bytes = 1 << 30}, EFBIG}};
  for (auto [config, error] : cases) {
    config.size = sizeof config;
    EXPECT_EQ(raw.call(IBSCOPE_IOC_CONFIGURE, &config), error);
  }
  ASSERT_EQ(raw.start(), 0);
  ASSERT_EQ(raw.wait_for_the_end(), 0);
  EXPECT_EQ(read_number(kSysfs + "statistics/recorded"), 4U);
}

TEST(Ioctl, AProgramReachesOnlyTheTriggersTables) {
  RawDevice raw;
  ibscope_ioc_program_entry entry{};
  raw.config.window_bytes = 16;
  raw.config.program = reinterpret_cast<std::uintptr_t>(&entry);
  raw.config.program_entries = 1;
  const std::uint32_t mask = hw::match::kComparatorMask.offset;
  for (const ibscope_ioc_program_entry refused :
       {ibscope_ioc_program_entry{hw::dma::kType, hw::dma::kFirstDescriptor.offset},
        {hw::recorder::kType, hw::recorder::kSegments.offset},
        {hw::match::kType, hw::dma::kAddress + hw::dma::kLimit.offset - hw::match::kAddress},
        {hw::match::kType, hw::match::kComparators.offset},
        {hw::match::kType, mask + 2},
        {hw::match::kType, mask, 1ULL << 32},
        {hw::sequencer::kType, IBSCOPE_BLOCK_SEQUENCER_BYTES}}) {
    entry = refused;
    EXPECT_EQ(raw.configure(), EINVAL) << entry.block_type << " " << entry.offset;
  }
  entry = {hw::match::kType, mask, UINT32_MAX};
  EXPECT_EQ(raw.configure(), 0);
}

TEST(Ioctl, PositionsOutsideWhatWasCommittedAreRefused) {
  connect({numbered(100, 0)});
  RawDevice raw;
  EXPECT_EQ(raw.start(), ENODATA);
  ASSERT_EQ(raw.configure(), 0);
  EXPECT_EQ(raw.wait(), ENODATA);
  raw.begin();
  ASSERT_EQ(raw.wait_for_the_end(), 0);
  ASSERT_EQ(raw.wait(), 0);
  const std::uint64_t end = raw.progress.committed;
  for (const auto& [consumed, seen] :
       {std::pair(end + 16, end + 16), {end, UINT64_MAX}, {0, end}}) {
    ibscope_ioc_wait wait{sizeof wait, 0, consumed, seen};
    EXPECT_EQ(raw.call(IBSCOPE_IOC_WAIT, &wait), EINVAL);
  }
}

TEST(Ioctl, RandomCallsDoNoHarm) {
  connect({numbered(50, 100), false});
  Random random(1);
  std::array<RawDevice, 2> files;
  int accepted = 0;
  for (int round = 0; round < 600; ++round) {
    RawDevice& raw = files[random.below(2)];
    if (random.chance(0.02)) raw = RawDevice();
    const unsigned long request = _IO(IBSCOPE_IOC_TYPE, random.below(9));
    std::array<std::uint32_t, 64> words{sizeof words};
    if (request == IBSCOPE_IOC_CONFIGURE) words[4] = 4096;
    // A long time-out would be in order, and slow.
    const std::size_t first = request == IBSCOPE_IOC_WAIT ? 2 : 1;
    for (std::uint64_t changes = random.below(3); changes > 0; --changes)
      words[random.between(first, 19)] = 1U << random.below(random.chance(0.5) ? 3 : 20);
    accepted += raw.call(request, words.data()) == 0;
  }
  EXPECT_GT(accepted, 150);
}

TEST(Owner, TheSecondOpenerCanLookButNotTouch) {
  const Packets sent = numbered(20, 100);
  connect({sent, false});
  auto first = device::open_kernel_device(kNode);
  const auto second = device::open_kernel_device(kNode);
  first->configure({.drop = trigger::Expression::parse("dir == 0")});
  first->arm();
  EXPECT_THAT(message_of<IoError>([&] { second->arm(); }), HasSubstr("another program"));

  RawDevice raw;
  raw.config.ring_bytes = hw::kPageBytes;
  std::array<char, 16> buffer{};
  EXPECT_EQ(raw.start(), EBUSY);
  EXPECT_EQ(raw.wait(), EBUSY);
  for (const unsigned long request : {IBSCOPE_IOC_BUTTON, IBSCOPE_IOC_STOP, IBSCOPE_IOC_CANCEL})
    EXPECT_EQ(raw.call(request), EBUSY);
  EXPECT_EQ(raw.map() ? 0 : errno, EBUSY);
  EXPECT_EQ(read(raw.file.get(), buffer.data(), buffer.size()) < 0 ? errno : 0, EBUSY);
  EXPECT_EQ(raw.poll_events(0), POLLERR);
  raw = RawDevice();
  EXPECT_TRUE(eventually([&] { return second->status().recorded == 10; }));
  EXPECT_TRUE(device::list_kernel_devices().at(0).in_use);

  first->stop();
  expect_same(drain(*first).packets(), in_direction(sent, 1));
  first.reset();
  EXPECT_FALSE(device::list_kernel_devices().at(0).in_use);

  // The next owner gives no program, and inherits neither the filter nor any data.
  ASSERT_EQ(raw.configure(), 0);
  EXPECT_THAT(raw.map().bytes(), ::testing::SizeIs(raw.config.ring_bytes));
  const Mapping ring = raw.map();
  EXPECT_EQ(std::memcmp(ring.bytes().data(), std::string(raw.config.ring_bytes, 0).data(),
                        raw.config.ring_bytes),
            0);
  raw.begin();
  EXPECT_TRUE(eventually([&] { return second->status().recorded == sent.size(); }));
}

TEST(Owner, NeedsTheRightToWrite) {
  RawDevice raw(O_RDONLY);
  ibscope_ioc_info info{sizeof info};
  EXPECT_EQ(raw.call(IBSCOPE_IOC_INFO, &info), 0);
  EXPECT_EQ(raw.configure(), EBADF);
}

TEST(Owner, EachCardHasItsOwn) {
  if (device::list_kernel_devices().size() < 2) GTEST_SKIP() << "it needs tools/vm --cards 2";
  const std::array sent{numbered(300, 100), numbered(200, 700)};
  std::vector<std::unique_ptr<device::Device>> cards;
  for (const device::KernelDevice& found : device::list_kernel_devices()) {
    connect({sent.at(cards.size())}, "--card " + std::to_string(cards.size()));
    cards.push_back(device::open_kernel_device(found.path));
  }
  for (const auto& one : cards) one->arm();
  expect_same(drain(*cards[1]).packets(), sent[1]);
  expect_same(drain(*cards[0]).packets(), sent[0]);
}

}  // namespace
}  // namespace ibscope::testing
