#include "conformance/conformance.hpp"

#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

std::unique_ptr<device::Device> open_sim(const Script& script) {
  Rig rig;
  rig.board.stop_at_end = script.stop_at_end;
  rig.board.pins = script.pins;
  rig.board.bus.stall_share = 0.2;
  rig.open(script.packets);
  rig.bench.reset();
  return std::move(rig.device);
}

INSTANTIATE_TEST_SUITE_P(Device, Conformance, ::testing::Values(DeviceUnderTest{"sim", open_sim}),
                         ::testing::PrintToStringParamName());

TEST(Bench, TwoCanRunByTurns) {
  const Packets sent = numbered(30, 10);
  const auto first = open_sim({sent});
  const auto second = open_sim({sent});
  first->arm();
  second->arm();
  expect_same(drain(*first).packets(), sent);
  expect_same(drain(*second).packets(), sent);
}

TEST(Bench, PressesTheButtonInTheMiddleOfSkippedIdle) {
  const Packets sent = numbered(4, 0, 1'000'000'000);
  Rig rig;
  rig.settings.mode = hw::Mode::kManual;
  rig.board.pins = {{2'500'000'000, Kind::kButton}, {1'500'000'000, Kind::kButton}};
  const Capture capture = rig.record(sent);
  expect_same(capture.packets(), sent);
  EXPECT_EQ(capture.of(Kind::kButton).size(), 2U);
  EXPECT_NEAR(
      static_cast<double>(capture.status.trigger_time_ns.value() - capture.status.start_time_ns),
      1.5e9, 60);
}

}  // namespace
}  // namespace ibscope::testing
