#include "capture/merged_cards.hpp"

#include <gtest/gtest.h>

#include "ibscope/error.hpp"

namespace ibscope::testing {
namespace {

// A second into its run. It gives its packets, and then is quiet or fails.
class ScriptedCard final : public device::Device {
 public:
  [[nodiscard]] const device::Info& info() const override { return info_; }
  void configure(const device::Settings& /*settings*/) override {}
  void arm() override {}
  void press_button() override {}
  void stop() override {}

  device::Read read(Record& record) override {
    if (given_ == packets && fails) throw IoError("the device was reset");
    if (given_ == packets) return device::Read::kNothingYet;
    record = {.kind = Kind::kDataPacket, .time_ns = ++given_ * 1000};
    return device::Read::kRecord;
  }

  device::Status status() override {
    ++status_reads;
    return shown;
  }

  std::uint64_t packets = 0;
  bool fails = false;
  device::Status shown{.state = hw::RunState::kRecording, .elapsed_ns = 1'000'000'000};
  std::uint64_t status_reads = 0;

 private:
  device::Info info_;
  std::uint64_t given_ = 0;
};

class TwoCards : public ::testing::Test {
 protected:
  TwoCards() {
    merged_.configure({.mode = hw::Mode::kStream});
    merged_.arm();
  }

  Record next() {
    Record record;
    while (merged_.read(record) == device::Read::kNothingYet) {
    }
    return record;
  }

  std::array<ScriptedCard, 2> cards_;
  std::array<device::Device*, 2> devices_{&cards_.front(), &cards_.back()};
  capture::Observer observer_;
  capture::MergedCards merged_{devices_, {}, observer_};
};

class OneIsQuiet : public TwoCards, public ::testing::WithParamInterface<int> {};

// A status takes dozens of register reads, which is far longer than a link takes for a packet.
TEST_P(OneIsQuiet, AndIsNotAskedAgainForEachPacketOfTheOther) {
  constexpr std::uint64_t kBusyPackets = 10'000;
  const int quiet = GetParam();
  cards_[1 - quiet].packets = kBusyPackets;
  for (std::uint64_t packet = 0; packet < kBusyPackets; ++packet) ASSERT_EQ(next().card, 1 - quiet);
  EXPECT_LT(cards_[quiet].status_reads, kBusyPackets / 20);
}

INSTANTIATE_TEST_SUITE_P(Card, OneIsQuiet, ::testing::Values(0, 1));

// The registers are read one after another, so those that are read last have counted more.
TEST_F(TwoCards, TheGapOfAFailureHasAllThatWasSeenAndNeitherGivenNorDropped) {
  ScriptedCard& card = cards_[1];
  card.packets = 10;
  card.fails = true;
  card.shown.recorded = 14;
  card.shown.dropped = 5;
  card.shown.directions[0].data_packets = 30;
  card.shown.directions[1].link_packets = 3;
  for (std::uint64_t packet = 0; packet < card.packets; ++packet) ASSERT_TRUE(next().is_packet());
  EXPECT_EQ(next().gap.packets, 30U + 3 - 5 - 10);
}

TEST(MergedCard, PacketsAfterARestartNeverComeBeforeTheGapOfTheFailure) {
  constexpr std::uint64_t kFailedNs = 5'000'000;
  ScriptedCard device;
  capture::Observer observer;
  capture::MergedCard card(1, device, observer);
  card.configure({.mode = hw::Mode::kStream});
  card.arm();
  device.fails = true;
  card.fetch(kFailedNs);
  Record record;
  card.take(record);
  ASSERT_EQ(record.time_ns, kFailedNs);

  device.packets = 1;
  ASSERT_TRUE(card.arm_again(kFailedNs));
  card.look();
  card.restart_clock(kFailedNs / 2);
  card.fetch(kFailedNs);
  card.take(record);
  EXPECT_TRUE(record.is_packet());
  EXPECT_GT(record.time_ns, kFailedNs);
}

}  // namespace
}  // namespace ibscope::testing
