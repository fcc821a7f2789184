// What the host library makes of registers that no working BusEngine would show.
#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ibscope/device/transport.hpp"
#include "ibscope/error.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

// Registers that keep the values that a test gives them. Writes change nothing.
class FixedRegisters final : public device::Transport {
 public:
  // The blocks and versions of release 0.1.0.
  FixedRegisters() {
    add_block(hw::identity::kAddress, hw::identity::kType, 3, hw::link::kAddress);
    add_block(hw::link::kAddress, hw::link::kType, 1, hw::recorder::kAddress);
    add_block(hw::recorder::kAddress, hw::recorder::kType, 1, hw::dma::kAddress);
    add_block(hw::dma::kAddress, hw::dma::kType, 1, hw::match::kAddress);
    add_block(hw::match::kAddress, hw::match::kType, 3, hw::sequencer::kAddress);
    add_block(hw::sequencer::kAddress, hw::sequencer::kType, 2, 0);
    values[hw::identity::kMagic.offset] = hw::kMagic;
    values[hw::match::kAddress + hw::match::kEvents.offset] = hw::match::kMaxEvents;
    values[hw::sequencer::kAddress + hw::sequencer::kStates.offset] = hw::sequencer::kMaxStates;
  }

  void add_block(std::uint32_t address, std::uint8_t type, std::uint16_t version,
                 std::uint32_t next) {
    values[address] = hw::BlockHeader{version, type}.pack();
    values[address + 4] = next;
  }
  void set_status(hw::RecorderStatus status) {
    values[hw::recorder::kAddress + hw::recorder::kStatus.offset] = status.pack();
  }

  std::uint32_t read(std::uint32_t address) override {
    EXPECT_LT(address, hw::kRegisterBytes);
    return reads_until_gone-- > 0 ? values[address] : UINT32_MAX;
  }
  void write(std::uint32_t /*address*/, std::uint32_t /*value*/) override {}
  device::Ring allocate_ring(std::uint64_t bytes, std::uint32_t /*segments*/) override {
    ring_.resize(bytes);
    return {ring_};
  }
  void wait() override {}
  std::int64_t epoch_ns() override { return 0; }

  std::map<std::uint32_t, std::uint32_t> values;
  int reads_until_gone = 1'000'000;

 private:
  std::vector<std::uint8_t> ring_;
};

class FaultyEngine : public ::testing::Test {
 protected:
  std::unique_ptr<device::Device> open() { return device::open_engine(registers, "fixed"); }
  std::string failure_of_opening() {
    return message_of<IoError>([this] { open(); });
  }
  std::string failure_of_reading(hw::RecorderStatus status) {
    registers->set_status({});
    const auto device = open();
    device->configure({.buffer_bytes = 4096});
    device->arm();
    registers->set_status(status);
    Record record;
    return message_of<IoError>([&] { device->read(record); });
  }

  std::shared_ptr<FixedRegisters> registers = std::make_shared<FixedRegisters>();
};

TEST_F(FaultyEngine, ReleasedVersionsAreTakenAndOlderOnesAreNot) {
  EXPECT_FALSE(open()->status().timeout_due_ns);
  --registers->values[hw::sequencer::kAddress];
  EXPECT_EQ(failure_of_opening(), "the BusEngine has no sequencer block of version 2 or later");
  --registers->values[hw::identity::kAddress];
  EXPECT_EQ(failure_of_opening(), "the BusEngine has no identity block of version 3 or later");
}

TEST_F(FaultyEngine, ABlockMustBeAlignedAndFitTheRegisterSpace) {
  for (const std::uint32_t address : {hw::sequencer::kAddress + 4, hw::kRegisterBytes - 8}) {
    registers->values[hw::match::kAddress + 4] = address;
    registers->add_block(address, hw::sequencer::kType, 2, 0);
    EXPECT_THAT(failure_of_opening(), ::testing::HasSubstr("no sequencer block"));
  }
}

TEST_F(FaultyEngine, OneThatGoesWhileItsStatusIsReadGivesNoCounts) {
  const auto device = open();
  registers->reads_until_gone = 3;
  EXPECT_EQ(message_of<IoError>([&] { device->status(); }), "the device is gone");
}

TEST_F(FaultyEngine, ARunThatEndsWithoutItsLastRecordNamesTheCause) {
  EXPECT_EQ(failure_of_reading({}), "the device was reset");
  EXPECT_THAT(failure_of_reading({.stop_reason = hw::StopReason::kBusError}),
              ::testing::HasSubstr("the bus refused a transfer"));
}

TEST_F(FaultyEngine, APositionInsideAGranuleIsRefused) {
  registers->values[hw::dma::kAddress + hw::dma::kCommitted.offset] = 8;
  EXPECT_THAT(failure_of_reading({.state = hw::RunState::kRecording}),
              ::testing::HasSubstr("its write position"));
}

}  // namespace
}  // namespace ibscope::testing
