// Captures through the firmware. The host has only those bytes of the ring that it has uploaded.
#include "board/board_rig.hpp"
#include "ibscope/error.hpp"
#include "support/records.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using device::Settings;
using hw::Mode;

// Each takes 1,072 bytes of the buffer.
constexpr std::size_t kPayload = 1024;
constexpr std::uint64_t kRecordBytes = 1072;

class UsbCapture : public WithFirmware {
 protected:
  void open(std::size_t packets, bool stop_at_end = true) {
    sent = numbered(packets, kPayload);
    sim::Setup setup{.replay = folder.path("replay")};
    save_packets(sent, setup.replay);
    setup.bench.stop_at_end = stop_at_end;
    rig = std::make_unique<BoardRig>(owned_flash(), setup);
    rig->start();
    device = usb::open_device(rig->port);
  }

  void arm(const Settings& settings) {
    device->configure(settings);
    device->arm();
  }

  static Settings around(const std::string& psns) {
    return {.mode = Mode::kEvent, .trigger = trigger::Program::parse("bth.psn in {" + psns + "}")};
  }

  // They are a piece of what was sent, and this gives its first and last PSN.
  std::pair<std::uint32_t, std::uint32_t> extent(const Capture& capture) const {
    const auto packets = capture.packets();
    const std::uint32_t first = psn_of(packets.at(0));
    expect_same(packets, {sent.begin() + first, sent.begin() + first + std::ssize(packets)});
    return {first, psn_of(packets.back())};
  }

  Scratch folder;
  Packets sent;
  std::unique_ptr<BoardRig> rig;
  std::unique_ptr<device::Device> device;
};

TEST_F(UsbCapture, APartialUploadIsThePartAroundTheTrigger) {
  open(400);
  // The ring has wrapped before the last trigger, and the first has too little before it.
  for (const auto& [psn, position, first, last] : {std::tuple(3U, 0.5, 0U, 19U),
                                                   {100, 0.25, 95, 114},
                                                   {395, 0.5, 380, 399},
                                                   {999, 0.5, 381, 399}}) {
    SCOPED_TRACE(psn);
    Settings settings = around(std::to_string(psn));
    settings.buffer_bytes = 100 * kRecordBytes;
    settings.position = position;
    settings.upload_bytes = 20 * kRecordBytes;
    arm(settings);
    const Capture capture = drain(*device);
    EXPECT_NEAR(extent(capture).first, first, 1);
    EXPECT_NEAR(extent(capture).second, last, 1);
    EXPECT_EQ(capture.status.uploaded_bytes, settings.upload_bytes);

    settings.upload_bytes = 0;
    arm(settings);
    const Capture whole = drain(*device);
    EXPECT_EQ(whole.status.left_out_bytes, 0U);
    EXPECT_NEAR(static_cast<double>(capture.ring_bytes() + capture.status.left_out_bytes),
                static_cast<double>(whole.ring_bytes()), kRecordBytes);
  }
}

TEST_F(UsbCapture, EachSegmentKeepsItsTriggerHoweverLittleIsUploaded) {
  open(400);
  Settings settings = around("100, 200, 300");
  settings.buffer_bytes = 90 * kRecordBytes;
  settings.segments = 3;
  settings.upload_bytes = 1;
  arm(settings);
  expect_same(drain(*device).packets(), {sent[100], sent[200], sent[300]});
}

TEST_F(UsbCapture, AnUploadShowsProgressAndAnAbortKeepsWhatHasArrived) {
  open(2500);
  arm(around("1200"));
  while (device->status().state != hw::RunState::kIdle) rig->port->pause();
  Record record;
  while (device->status().uploaded_bytes == 0)
    ASSERT_EQ(device->read(record), device::Read::kNothingYet);
  const device::Status halfway = device->status();
  EXPECT_EQ(halfway.upload_bytes, halfway.written_bytes);
  device->abort_upload();
  const Capture capture = drain(*device);
  EXPECT_EQ(capture.status.uploaded_bytes, halfway.uploaded_bytes);
  EXPECT_GT(capture.status.left_out_bytes, 1000 * kRecordBytes);
  const auto [first, last] = extent(capture);
  EXPECT_NEAR((first + last) / 2.0, 1200, 2);
  EXPECT_NEAR(last - first, static_cast<double>(halfway.uploaded_bytes) / kRecordBytes, 5);
}

TEST_F(UsbCapture, AStreamEndsAtItsUploadLimitOrAnAbortEvenIfTheRingIsFull) {
  open(400, false);
  arm({.upload_bytes = 10 * kRecordBytes});
  EXPECT_EQ(extent(drain(*device)), std::pair(0U, 8U));

  arm({.buffer_bytes = 1024});
  while (device->status().lost == 0) rig->port->pause();
  device->abort_upload();
  const Capture capture = drain(*device);
  EXPECT_TRUE(capture.records.empty());
  EXPECT_EQ(capture.status.left_out_bytes + 32, capture.status.written_bytes);
  arm({.packet_limit = 400});
  EXPECT_EQ(extent(drain(*device)), std::pair(0U, 399U));
}

TEST_F(UsbCapture, TheLampsFollowARunThatThePanelsButtonTriggersOnce) {
  open(3, false);
  sim::ControllerModel& controller = rig->board.controller;
  const auto lamps = [&] {
    for (int i = 0; i < 5; ++i) rig->port->pause();
    return controller.leds();
  };
  EXPECT_EQ(lamps(), SOC_LEDS_READY_MASK);
  arm({.mode = Mode::kManual});
  EXPECT_EQ(lamps(), SOC_LEDS_READY_MASK | SOC_LEDS_RECORDING_MASK);
  for (const bool bounce : {true, false, true, false, true}) {
    controller.hold_button(bounce);
    rig->port->pause();
  }
  EXPECT_EQ(lamps(), SOC_LEDS_READY_MASK | SOC_LEDS_RECORDING_MASK | SOC_LEDS_TRIGGERED_MASK);
  device->stop();
  EXPECT_EQ(drain(*device).of(Kind::kButton).size(), 1U);

  arm({});
  device.reset();
  EXPECT_EQ(lamps() & SOC_LEDS_RECORDING_MASK, 0U) << "closing ends a run";
}

TEST_F(UsbCapture, ABufferBeyondTheBoardsRamIsRefused) {
  open(3);
  EXPECT_THAT(message_of<InputError>([&] { device->configure({.buffer_bytes = 2ULL << 30}); }),
              ::testing::HasSubstr("the board's 2 GiB"));
  arm({.buffer_bytes = 100 << 20});
  expect_same(drain(*device).packets(), sent);
}

}  // namespace
}  // namespace ibscope::testing
