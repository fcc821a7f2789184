#include "ibscope/error.hpp"
#include "random.hpp"
#include "rtl/rig.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

TEST(Dma, ASmallRingWrapsManyTimesOnAnyBus) {
  for (const std::uint64_t seed : seeds(8)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    Rig rig(seed);
    // From 16 to 23 pages, so that the last descriptor ends at each of its entries.
    rig.settings.buffer_bytes = (8 + seed % 8) * hw::kPageBytes;
    rig.board.bus = {.latency_ns = random.below(2000),
                     .stall_share = 0.5 * random.fraction(),
                     .stall_ns = random.below(300)};
    const Packets sent =
        generate_all({.seed = seed, .packets = 700, .most_payload = 6000, .load = 0.7});
    const Capture capture = rig.record(sent);
    expect_same(capture.packets(), sent);
    EXPECT_GT(capture.status.written_bytes, 8 * (64U << 10));
  }
}

TEST(Dma, AHostThatStopsReadingGetsAGapNotOverwrittenData) {
  const Packets sent = numbered(4000, 100);
  Rig rig;
  rig.link.timing = sim::Timing::kPacked;
  rig.settings.buffer_bytes = 4096;
  rig.open(sent);
  rig.device->configure(rig.settings);
  rig.device->arm();
  rig.bench->run_cycles(12'000);
  const Capture capture = drain(*rig.device);
  ASSERT_EQ(capture.of(Kind::kGap).size(), 1U);
  const auto packets = capture.packets();
  EXPECT_EQ(packets.size() + capture.lost(), sent.size());
  EXPECT_EQ(psn_of(packets.front()), 0U);
  EXPECT_EQ(psn_of(packets.back()), sent.size() - 1);
  for (const Saved& packet : packets) expect_same({packet}, {sent.at(psn_of(packet))});
}

TEST(Dma, ABusErrorEndsTheRunAfterTheGoodRecords) {
  const Packets sent = numbered(400, 100);
  Rig rig;
  rig.board.bus.refused_burst = 20;
  rig.open(sent);
  for (int run = 0; run < 2; ++run) {
    rig.device->arm();
    std::vector<Saved> packets;
    const std::string message = message_of<IoError>([&] {
      Record record;
      for (device::Read outcome{}; (outcome = rig.device->read(record)) != device::Read::kEnd;) {
        if (outcome == device::Read::kRecord && record.is_packet()) packets.emplace_back(record);
      }
    });
    EXPECT_THAT(message, HasSubstr("the bus refused"));
    ASSERT_GT(packets.size(), 50U);
    expect_same(packets, {sent.begin(), sent.begin() + std::ssize(packets)});
    EXPECT_EQ(rig.device->status().stop_reason, hw::StopReason::kBusError);
  }
}

TEST(Dma, ADescriptorThatCannotBeReadIsABusError) {
  Rig rig;
  rig.open(numbered(10, 0));
  rig.device->configure({});
  rig.block(hw::dma::kType).write(hw::dma::kFirstDescriptor, 0x40);
  rig.device->arm();
  EXPECT_THROW(drain(*rig.device), IoError);
  EXPECT_EQ(rig.device->status().written_bytes, 0U);
  EXPECT_EQ(rig.run().packets().size(), 10U);
}

TEST(Interrupt, IsModeratedByBytesAndByTime) {
  Rig rig;
  rig.board.stop_at_end = false;
  rig.open(numbered(20, 100));
  rig.device->configure({});
  const device::Block dma = rig.block(hw::dma::kType);
  const auto raised_after = [&](std::uint64_t cycles) {
    rig.bench->run_cycles(cycles);
    return rig.bench->interrupt_raised();
  };
  const std::uint32_t data = hw::Interrupts{.data = true}.pack();

  dma.write(hw::dma::kDataBytes, 1 << 20);
  dma.write(hw::dma::kDataCycles, 1000);
  rig.device->arm();
  EXPECT_FALSE(raised_after(900));
  EXPECT_TRUE(raised_after(300));
  EXPECT_EQ(dma.read(hw::dma::kPending), data);
  dma.write(hw::dma::kEnable, 0);
  EXPECT_FALSE(raised_after(2));
  dma.write(hw::dma::kEnable, data);
  EXPECT_TRUE(raised_after(2));
  dma.write(hw::dma::kPending, data);
  EXPECT_FALSE(raised_after(2));
  // What has been announced once is not announced again.
  dma.write(hw::dma::kDataCycles, UINT32_MAX);
  dma.write(hw::dma::kDataBytes, dma.read(hw::dma::kCommitted) / 2);
  EXPECT_FALSE(raised_after(100));
  dma.write(hw::dma::kDataCycles, 1000);

  dma.write(hw::dma::kDataBytes, 2000);
  rig.device->arm();
  EXPECT_FALSE(raised_after(120));
  EXPECT_TRUE(raised_after(300));
}

TEST(Interrupt, TellsOfTheEndOfARunThatBrokeOff) {
  Rig rig;
  rig.board.bus.refused_burst = 2;
  rig.open(numbered(400, 100));
  rig.device->configure({});
  const device::Block dma = rig.block(hw::dma::kType);
  rig.device->arm();
  dma.write(hw::dma::kEnable, hw::Interrupts{.done = true}.pack());
  EXPECT_FALSE(rig.bench->interrupt_raised());
  rig.bench->run_cycles(5000);
  EXPECT_TRUE(rig.bench->interrupt_raised());
  EXPECT_EQ(rig.device->status().stop_reason, hw::StopReason::kBusError);
}

TEST(Registers, WideOnesTakeEffectWithTheirHighHalf) {
  Rig rig;
  rig.open(Packets{});
  const device::Block identity = rig.block(hw::identity::kType);
  identity.write(hw::identity::kScratch, 0xA5C3F00F);
  EXPECT_EQ(identity.read(hw::identity::kScratch), 0xA5C3F00FU);
  EXPECT_EQ(identity.read(hw::identity::kCorePeriod), sim::core_period({}));

  const device::Block dma = rig.block(hw::dma::kType);
  dma.write(hw::dma::kLimit, 0x1122334455667788);
  dma.write({hw::dma::kLimit.offset, 4}, 0);
  EXPECT_EQ(dma.read(hw::dma::kLimit), 0x1122334455667788U);
  EXPECT_EQ(rig.bench->read(0xFFFC), 0U);
  EXPECT_THROW(static_cast<void>(rig.block(99)), IoError);
}

TEST(Registers, GiveTheBoardsTimeOfArming) {
  Rig rig;
  const Capture capture = rig.record(numbered(1, 0));
  const device::Block identity = rig.block(hw::identity::kType);
  EXPECT_EQ(identity.read(hw::identity::kHasCalendar), 1U);
  EXPECT_EQ(identity.read(hw::identity::kEpochNs), capture.status.start_time_ns);
}

TEST(Registers, WorkWithAnAwkwardMaster) {
  const Packets sent = numbered(20, 0);
  Rig rig;
  rig.board.awkward_control = true;
  rig.drop("bth.psn > 9");
  expect_same(rig.record(sent).packets(), {sent.begin(), sent.begin() + 10});
  const device::Block identity = rig.block(hw::identity::kType);
  identity.write(hw::identity::kScratch, 0x12345678);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(identity.read(hw::identity::kScratch), 0x12345678U);
}

TEST(Registers, SettingsAndTablesAreLockedDuringARun) {
  const Packets sent = numbered(50, 0, 1000);
  Rig rig;
  rig.drop("dir == 1");
  rig.open(sent);
  rig.device->configure(rig.settings);
  rig.device->arm();
  rig.block(hw::recorder::kType).write(hw::recorder::kPacketLimit, 3);
  rig.block(hw::match::kType).write(hw::match::kKindRows[0], 0);
  expect_same(drain(*rig.device).packets(), in_direction(sent, 0));
}

}  // namespace
}  // namespace ibscope::testing
