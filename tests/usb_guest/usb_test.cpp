// libibscope through libusb, the guest's kernel and QEMU, to the firmware.
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "guest/card.hpp"
#include "ibscope/error.hpp"
#include "ibscope/usb/analyzer.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

std::unique_ptr<device::Device> open_usb(const Script& script) {
  connect(script, "--bus-stalls 20%");
  return device::open_analyzer("usb");
}

INSTANTIATE_TEST_SUITE_P(Device, Conformance, ::testing::Values(DeviceUnderTest{"usb", open_usb}),
                         ::testing::PrintToStringParamName());

bool is_plugged_in() {
  const auto analyzers = usb::list_analyzers();
  return analyzers.size() == 1 && analyzers.front().error.empty();
}

TEST(Libusb, TheFirstToConfigureOwnsItAndOthersMayLook) {
  const Packets sent = numbered(5, 0);
  auto first = open_usb({sent, false});
  const auto second = device::open_analyzer("USB:00000001");
  EXPECT_FALSE(usb::list_analyzers().at(0).in_use);
  first->arm();
  EXPECT_TRUE(usb::list_analyzers().at(0).in_use);
  EXPECT_THAT(message_of<IoError>([&] { second->arm(); }), HasSubstr("another program"));
  EXPECT_THAT(message_of<IoError>([] { usb::open_controller(usb::open_port("usb"))->restart(); }),
              HasSubstr("another program"));
  EXPECT_EQ(second->status().state, hw::RunState::kRecording);
  first.reset();
  second->configure({.packet_limit = sent.size()});
  second->arm();
  expect_same(drain(*second).packets(), sent);
  EXPECT_THAT(message_of<IoError>([] { device::open_analyzer("usb:2"); }), HasSubstr("no such"));
}

// Nothing has been asked for, so all the bulk transfers are still open when the cable goes.
TEST(Libusb, AnUnplugEndsOpenTransfersAndTheNextCaptureWorks) {
  const Packets sent = numbered(1500, 1000);
  connect({sent});
  const auto port = usb::open_port("usb");
  port->claim();
  const std::jthread hand([] {
    // libusb polls once it has opened the transfers.
    EXPECT_TRUE(eventually([] { return asleep_in(getpid(), SYS_poll).has_value(); }));
    card("cable unplug");
  });
  std::vector<std::uint8_t> room(1 << 20);
  EXPECT_THAT(message_of<IoError>([&] { port->receive(room); }), HasSubstr("unplugged"));
  EXPECT_THAT(message_of<IoError>([&] { usb::open_device(port); }), HasSubstr("unplugged"));

  ASSERT_TRUE(eventually([] { return usb::list_analyzers().empty(); }));
  card("cable plug");
  ASSERT_TRUE(eventually(is_plugged_in));
  const auto device = device::open_analyzer("usb");
  device->configure({.mode = hw::Mode::kManual});
  device->arm();
  expect_same(drain(*device).packets(), sent);
}

}  // namespace
}  // namespace ibscope::testing
