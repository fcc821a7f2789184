// The self-test on the RTL, behind a transport that a test can break.
#include "capture/self_test.hpp"

#include <gmock/gmock.h>

#include <map>

#include "bench/bench.hpp"
#include "front_end.hpp"

namespace ibscope::testing {
namespace {

class BrokenBoard final : public device::Transport {
 public:
  explicit BrokenBoard(const sim::Setup& setup = {},
                       hw::Protocol protocol = hw::Protocol::kInfiniband)
      : source_(sim::open_source(setup, {.protocol = protocol})),
        bench_(setup.bench, source_->rtl()) {}

  std::uint32_t read(std::uint32_t address) override {
    return on_read(address, bench_.read(address));
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    if (takes_write(address)) bench_.write(address, value);
  }
  device::Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) override {
    device::Ring ring = bench_.allocate_ring(bytes, segments);
    memory_ = ring.memory;
    copy_.resize(memory_.size());
    ring.memory = copy_;
    return ring;
  }
  void upload(std::uint64_t offset, std::uint64_t bytes) override {
    for (std::uint64_t at = offset; at < offset + bytes; ++at) copy_[at] = on_upload(at, memory_);
  }
  void wait() override { bench_.wait(); }
  std::optional<std::uint64_t> interrupts() override {
    return has_interrupt ? bench_.interrupts() : 0;
  }
  std::int64_t epoch_ns() override { return 0; }

  std::function<std::uint32_t(std::uint32_t, std::uint32_t)> on_read = [](auto, auto value) {
    return value;
  };
  std::function<bool(std::uint32_t)> takes_write = [](auto) { return true; };
  std::function<std::uint8_t(std::uint64_t, Bytes)> on_upload = [](auto at, Bytes memory) {
    return memory[at];
  };
  bool has_interrupt = true;

 private:
  std::unique_ptr<sim::TrafficSource> source_;
  sim::Bench bench_;
  Bytes memory_;
  std::vector<std::uint8_t> copy_;
};

class SelfTest : public ::testing::Test {
 protected:
  // The details of the checks with that result, by their names.
  [[nodiscard]] std::map<std::string, std::string> with_result(
      capture::Check::Result result = capture::Check::Result::kFail) const {
    std::map<std::string, std::string> found;
    for (const capture::Check& check :
         capture::test_engine(*device::open_engine(board, "broken"), 64 << 10)) {
      if (check.result == result) found[check.name] = check.detail;
    }
    return found;
  }
  void expect_only_failure(const char* name, const char* detail) const {
    EXPECT_THAT(with_result(),
                ::testing::ElementsAre(::testing::Pair(name, ::testing::HasSubstr(detail))));
  }

  std::shared_ptr<BrokenBoard> board = std::make_shared<BrokenBoard>();
};

TEST_F(SelfTest, PassesOnEachBuildAndFrontEndWhateverTheLinkCarries) {
  for (const auto protocol : {hw::Protocol::kInfiniband, hw::Protocol::kEthernet}) {
    for (const auto build : {sim::Build::kFull, sim::Build::kSmall}) {
      board = std::make_shared<BrokenBoard>(sim::Setup{.bench = {.build = build}}, protocol);
      EXPECT_EQ(with_result(capture::Check::Result::kPass).size(), 5U);
    }
  }
}

TEST_F(SelfTest, PassesOnTheWideEngine) {
  board = std::make_shared<BrokenBoard>(sim::Setup{.link = {.speed = {.gbps = 100}}},
                                        hw::Protocol::kEthernet);
  EXPECT_EQ(with_result(capture::Check::Result::kPass).size(), 5U);
}

TEST_F(SelfTest, NamesAStuckRegisterBit) {
  board->on_read = [](std::uint32_t address, std::uint32_t value) {
    return address == hw::identity::kScratch.offset ? value | 0x400 : value;
  };
  expect_only_failure("registers", "0x00000400");
}

TEST_F(SelfTest, NamesAWrongByteInMemoryEvenInAPacketsNumber) {
  constexpr std::uint64_t kNumberOfPacket101 = 100 * 272 + 16;
  board->on_upload = [](std::uint64_t at, Bytes memory) {
    return static_cast<std::uint8_t>(at == kNumberOfPacket101 ? memory[at] ^ 4 : memory[at]);
  };
  expect_only_failure("memory", "1 bytes are wrong; byte 0 of packet 101");
}

TEST_F(SelfTest, NamesAPacketThatCameInPlaceOfAnother) {
  constexpr std::uint64_t kRecord = 272;
  board->on_upload = [](std::uint64_t at, Bytes memory) {
    return memory[at / kRecord == 200 ? at - 2 * kRecord : at];
  };
  expect_only_failure("dma", "packet 201 is number 100 of its direction, where 101 was due");
}

TEST_F(SelfTest, NamesAMissingInterrupt) {
  board->has_interrupt = false;
  expect_only_failure("interrupt", "none came");
}

TEST_F(SelfTest, NamesATriggerThatDoesNotFire) {
  board->takes_write = [](std::uint32_t address) {
    return address != hw::match::kAddress + hw::match::kTermsUsed.offset;
  };
  expect_only_failure("trigger", "did not fire");
}

TEST_F(SelfTest, SkipsThePatternOnAnImageOfTheFirstRelease) {
  board->on_read = [](std::uint32_t address, std::uint32_t value) {
    return address == hw::identity::kAddress ? hw::BlockHeader{3, hw::identity::kType}.pack()
                                             : value;
  };
  EXPECT_EQ(with_result(capture::Check::Result::kSkipped).size(), 4U);
}

}  // namespace
}  // namespace ibscope::testing
