#include <poll.h>

#include "conformance/conformance.hpp"
#include "ibscope/device/waiter.hpp"

namespace ibscope::testing {
namespace {

bool becomes_readable(const device::Waiter& waiter, int timeout_ms) {
  pollfd events{.fd = waiter.descriptor(), .events = POLLIN};
  return poll(&events, 1, timeout_ms) == 1;
}

// It reads only one record for each wake-up, so the descriptor must stay readable for the others.
TEST_P(Conformance, AnEventLoopGetsEveryPacket) {
  const Packets sent = numbered(1500, 20, 100);
  const auto device = GetParam().open({sent});
  device::Waiter waiter(*device);
  for (const device::Settings& settings :
       {device::Settings{}, device::Settings{.mode = hw::Mode::kEvent,
                            .trigger = trigger::Program::parse("bth.psn == 700")}}) {
    EXPECT_TRUE(becomes_readable(waiter, 1000));
    device->configure(settings);
    device->arm();
    waiter.wake();
    Capture capture;
    Record record;
    for (device::Read outcome{}; outcome != device::Read::kEnd;) {
      ASSERT_TRUE(becomes_readable(waiter, 120'000));
      outcome = waiter.read(record, {});
      if (outcome == device::Read::kRecord) capture.records.emplace_back(record);
    }
    expect_same(capture.packets(), sent);
  }
}

TEST_P(Conformance, AReadTimesOutWhileNothingComesAndEndsAfterAStop) {
  using namespace std::chrono;
  const auto device = GetParam().open({numbered(5, 20, 100), false});
  device::Waiter waiter(*device);
  device->configure({.mode = hw::Mode::kManual});
  device->arm();
  Record record;
  const auto start = steady_clock::now();
  EXPECT_EQ(waiter.read(record, 50ms), device::Read::kNothingYet);
  EXPECT_GE(steady_clock::now() - start, 49ms);
  device->stop();
  device::Read outcome{};
  while ((outcome = waiter.read(record, -1ms)) == device::Read::kRecord) continue;
  EXPECT_EQ(outcome, device::Read::kEnd);
}

}  // namespace
}  // namespace ibscope::testing
