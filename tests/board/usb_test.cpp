// The firmware's side of USB, for hosts that are careless and buses that are noisy.
#include <linux/usb/ch9.h>

#include <set>

#include "board/board_rig.hpp"
#include "board/stack.h"
#include "support/records.hpp"

namespace ibscope::testing {
namespace {

using sim::UsbTransfer;
using Result = UsbTransfer::Result;

constexpr std::uint8_t kIn = usb::kToHost;
constexpr std::uint8_t kVendor = usb::kVendor;
constexpr std::uint8_t kDfu = USB_TYPE_CLASS | USB_RECIP_INTERFACE;
enum : std::uint8_t { kDetach, kDownload, kUpload, kGetStatus, kClearStatus, kGetState, kAbort };
enum : std::uint8_t {
  kDfuIdle = 2,
  kDfuDownloadSync,
  kDfuBusy,
  kDfuDownloadIdle,
  kDfuManifestSync,
  kDfuError = 10
};

class Usb : public WithFirmware {
 protected:
  void SetUp() override {
    WithFirmware::SetUp();
    if (IsSkipped()) return;
    rig = std::make_unique<BoardRig>(owned_flash());
    rig->start();
  }

  Result request(const usb::Request& what, std::uint16_t length, Bytes data) {
    auto transfer = UsbTransfer::control(sim::kUsbAddress, what, length, data);
    const Result result = rig->port->complete(transfer);
    answer = transfer.received;
    return result;
  }
  Result request(const usb::Request& what, std::uint16_t length = 0) {
    return request(what, length, std::vector<std::uint8_t>(length));
  }

  // Gives the status and the state once the device is no longer busy.
  std::pair<int, int> dfu_status() {
    do {
      EXPECT_EQ(request({kIn | kDfu, kGetStatus, 0, 1}, 6), Result::kDone);
    } while (answer.at(4) == kDfuBusy);
    return {answer[0], answer[4]};
  }

  std::pair<int, int> download(Bytes image) {
    for (bool is_over = false; !is_over;) {
      const Bytes block = image.first(std::min<std::size_t>(image.size(), 100));
      image = image.subspan(block.size());
      request({kDfu, kDownload, 0, 1}, static_cast<std::uint16_t>(block.size()), block);
      is_over = dfu_status().second != kDfuDownloadIdle;
    }
    return dfu_status();
  }

  std::unique_ptr<BoardRig> rig;
  std::vector<std::uint8_t> answer;
};

TEST_F(Usb, AMalformedRequestIsStalledAndTheNextOneServed) {
  const std::vector<std::pair<usb::Request, std::uint16_t>> requests{
      {{kIn, USB_REQ_GET_DESCRIPTOR, USB_DT_CONFIG << 8 | 1}, 9},
      {{kIn, USB_REQ_GET_DESCRIPTOR, USB_DT_STRING << 8 | 0xEE}, 18},
      {{kIn, USB_REQ_GET_DESCRIPTOR, USB_DT_BOS << 8}, 5},
      {{0, USB_REQ_GET_DESCRIPTOR, USB_DT_DEVICE << 8}, 18},
      {{kIn, USB_REQ_GET_STATUS}, 3},
      {{kIn | USB_RECIP_INTERFACE, USB_REQ_GET_STATUS, 0, 2}, 2},
      {{kIn | USB_RECIP_ENDPOINT, USB_REQ_GET_STATUS, 0, 0x82}, 2},
      {{0, USB_REQ_SET_ADDRESS, 128}, 0},
      {{0, USB_REQ_SET_CONFIGURATION, 2}, 0},
      {{0, USB_REQ_SET_CONFIGURATION, 1}, 1},
      {{USB_RECIP_INTERFACE, USB_REQ_SET_INTERFACE, 1}, 0},
      {{USB_TYPE_RESERVED, 0}, 0},
      {{kVendor, 0x7F}, 0},
      {{kVendor, IBSCOPE_COMMAND_STATUS}, 4},
      {{kIn | kVendor, IBSCOPE_COMMAND_RESTART}, 0},
      {{kVendor | USB_RECIP_ENDPOINT, IBSCOPE_COMMAND_RESTART}, 0},
      {{kVendor, IBSCOPE_COMMAND_CHECK_IMAGE}, 255},
      {{kVendor, IBSCOPE_COMMAND_IMAGE_DATA}, 1025},
      {{kVendor, IBSCOPE_COMMAND_IMAGE_DATA, 512}, 16},
      {{kVendor, IBSCOPE_COMMAND_COMMIT, 4}, 0},
      {{kVendor, IBSCOPE_COMMAND_WRITE_REGISTERS}, 12},
      {{kVendor, IBSCOPE_COMMAND_MAKE_RING}, 8},
      {{kVendor, IBSCOPE_COMMAND_UPLOAD}, 7},
      {{kIn | kVendor, IBSCOPE_COMMAND_READ_REGISTERS, 2}, 4},
      {{kIn | kVendor, IBSCOPE_COMMAND_READ_REGISTERS, hw::kRegisterBytes - 4}, 8},
      {{kIn | kVendor, IBSCOPE_COMMAND_READ_REGISTERS, 0, 0x1000}, 4},
      {{kIn | kVendor, IBSCOPE_COMMAND_READ_REGISTERS}, 0xFFFC},
      {{kDfu, kDownload, 0, 0}, 16},
      {{kDfu, kDownload, 0, 1}, 0},
      {{kIn | kDfu, kUpload, 0, 1}, 64}};
  for (const auto& [what, length] : requests) {
    SCOPED_TRACE(fmt::format("{:02x} {:02x} {:04x} {:04x} {}", what.type, what.request, what.value,
                             what.index, length));
    EXPECT_EQ(request(what, length), Result::kStalled);
    EXPECT_EQ(request({kIn, USB_REQ_GET_STATUS}, 2), Result::kDone);
  }
  const std::vector<std::uint8_t> writes(128);
  for (const auto claimed : std::array<std::uint16_t, 3>{8, 72, 256})
    EXPECT_EQ(request({kVendor, IBSCOPE_COMMAND_WRITE_REGISTERS}, claimed,
                      Bytes(writes).first(claimed == 256 ? 120 : 128)),
              Result::kStalled)
        << claimed;
  const ibscope_upload outside{0, 4};
  EXPECT_EQ(request({kVendor, IBSCOPE_COMMAND_UPLOAD}, sizeof outside, bytes_of(outside)),
            Result::kStalled);
  auto elsewhere = UsbTransfer::bulk_in(sim::kUsbAddress, 2, 8);
  EXPECT_EQ(rig->port->complete(elsewhere), Result::kStalled);
}

TEST_F(Usb, RandomAndAbandonedRequestsNeverHangItOrTouchTheFlash) {
  const std::uint64_t operations = rig->board.flash.operations();
  const std::uint64_t attachment = rig->board.controller.usb_attachment();
  Random random(seeds(1).front());
  const std::vector<std::pair<usb::Request, std::uint16_t>> good{
      {{kIn, USB_REQ_GET_DESCRIPTOR, USB_DT_CONFIG << 8}, 255},
      {{kIn, USB_REQ_GET_STATUS}, 2},
      {{USB_RECIP_ENDPOINT, USB_REQ_CLEAR_FEATURE, 0, usb::kBulkEndpoint}, 0},
      {{kIn | kVendor, IBSCOPE_COMMAND_READ_REGISTERS}, 128},
      {{kVendor, IBSCOPE_COMMAND_IMAGE_DATA}, 256},
      {{kVendor, IBSCOPE_COMMAND_WRITE_REGISTERS}, 8},
      {{kVendor, IBSCOPE_COMMAND_UPLOAD}, 8},
      {{kDfu, kDownload, 0, 1}, 300},
      {{kIn | kDfu, kGetStatus, 0, 1}, 6},
      {{kDfu, kClearStatus, 0, 1}, 0}};
  int served = 0;
  for (int i = 0; i < 5000; ++i) {
    auto setup = random.pick(good);
    for (std::uint64_t flips = random.below(4); flips != 0; --flips)
      writable_bytes_of(setup)[random.below(sizeof setup)] ^=
          static_cast<std::uint8_t>(1 << random.below(8));
    const usb::Request& what = setup.first;
    const bool leaves = (what.type == 0 && (what.request == USB_REQ_SET_ADDRESS ||
                                            what.request == USB_REQ_SET_FEATURE ||
                                            what.request == USB_REQ_SET_CONFIGURATION)) ||
                        (what.type == kVendor && what.request == IBSCOPE_COMMAND_RESTART);
    if (leaves) continue;
    std::vector<std::uint8_t> data(setup.second);
    for (std::uint8_t& byte : data) byte = static_cast<std::uint8_t>(random.bits());
    auto transfer =
        UsbTransfer::control(sim::kUsbAddress, what, static_cast<std::uint16_t>(data.size()), data);
    if (random.chance(0.2)) {
      for (std::uint64_t steps = random.between(1, 3); steps != 0; --steps) {
        transfer.advance(rig->board.controller);
        if (random.chance(0.7)) rig->board.controller.run_a_moment();
      }
      continue;
    }
    const Result result = rig->port->complete(transfer);
    ASSERT_TRUE(result == Result::kDone || result == Result::kStalled) << i;
    served += result == Result::kDone;
  }
  EXPECT_GT(served, 500);
  EXPECT_EQ(rig->board.flash.operations(), operations);
  EXPECT_EQ(rig->board.controller.usb_attachment(), attachment);
  EXPECT_EQ(pair_that_runs(*rig), "old");
}

TEST_F(Usb, DfuGivesTheStatusOfEachRefusalAndRecovers) {
  const update::Image good = signed_image(IBSCOPE_IMAGE_BUSENGINE, {7, 1, 1}, sim::kBuildImages[1]);
  std::vector<std::uint8_t> altered = good.bytes;
  altered.back() ^= 1;
  const update::SecretKey owner = key(1);
  const auto other_board =
      update::Image::pack(IBSCOPE_IMAGE_BUSENGINE, 2, {}, good.payload(), &owner);
  const auto other_key = signed_image(IBSCOPE_IMAGE_BUSENGINE, {}, "x", 2);
  const std::vector<std::tuple<Bytes, int, ibscope_outcome>> refusals{
      {other_board.bytes, 1, IBSCOPE_OUTCOME_OTHER_BOARD},
      {other_key.bytes, 2, IBSCOPE_OUTCOME_OTHER_KEY},
      {altered, 7, IBSCOPE_OUTCOME_ALTERED},
      {Bytes(good.bytes).first(good.bytes.size() - 1), 9, IBSCOPE_OUTCOME_CUT_OFF}};
  for (const auto& [image, status, outcome] : refusals) {
    EXPECT_EQ(download(image), std::pair(status, int{kDfuError}));
    EXPECT_EQ(rig->controller->state().outcome, outcome);
    EXPECT_EQ(rig->controller->state().find(IBSCOPE_IMAGE_BUSENGINE, IBSCOPE_SLOT_PENDING),
              nullptr);
    EXPECT_EQ(request({kDfu, kAbort, 0, 1}), Result::kStalled);
    EXPECT_EQ(request({kDfu, kClearStatus, 0, 1}), Result::kDone);
  }
  EXPECT_EQ(download(good.bytes), std::pair(0, int{kDfuIdle}));
  EXPECT_EQ(request({kDfu, kDetach, 0, 1}), Result::kDone);
  rig->port->reconnect();
  EXPECT_EQ(rig->controller->capacity().states, 8U);
}

// DFU 1.1, appendix A.2. Whatever a state does not list is stalled, and leads to dfuERROR.
TEST_F(Usb, DetachAbortAndClearStatusFollowDfusStateTable) {
  const update::Image image =
      signed_image(IBSCOPE_IMAGE_BUSENGINE, {7, 1, 1}, sim::kBuildImages[1]);
  const auto state = [this] {
    request({kIn | kDfu, kGetState, 0, 1}, 1);
    return answer.at(0);
  };
  const auto enter = [&](std::uint8_t wanted) {
    request({kDfu, kDownload, 0, 1}, 2000);
    request({kDfu, kClearStatus, 0, 1});
    if (wanted == kDfuError) request({kIn | kDfu, kUpload, 0, 1}, 64);
    if (state() == wanted) return;
    const Bytes block =
        Bytes(image.bytes).first(wanted == kDfuManifestSync ? image.bytes.size() : 9);
    request({kDfu, kDownload, 0, 1}, static_cast<std::uint16_t>(block.size()), block);
    if (state() == wanted) return;
    dfu_status();
    if (state() != wanted) request({kDfu, kDownload, 1, 1});
  };
  const std::set<std::pair<int, int>> listed{
      {kDfuIdle, kAbort}, {kDfuDownloadIdle, kAbort}, {kDfuError, kClearStatus}};
  for (const auto from :
       {kDfuIdle, kDfuDownloadSync, kDfuDownloadIdle, kDfuError, kDfuManifestSync}) {
    for (const auto what : {kDetach, kAbort, kClearStatus}) {
      SCOPED_TRACE(fmt::format("request {} in state {}", int{what}, int{from}));
      enter(from);
      ASSERT_EQ(state(), from);
      const bool is_listed = listed.contains({from, what});
      EXPECT_EQ(request({kDfu, what, 0, 1}), is_listed ? Result::kDone : Result::kStalled);
      EXPECT_EQ(state(), is_listed ? kDfuIdle : kDfuError);
    }
  }
}

TEST_F(Usb, AResetStartsWhatWasDownloadedAndOtherwiseChangesNothing) {
  sim::ControllerModel& controller = rig->board.controller;
  const std::uint64_t attachment = controller.usb_attachment();
  const auto has_left = [&] { return controller.usb_attachment() != attachment; };
  controller.reset_usb();
  EXPECT_FALSE(rig->port->run_until(has_left, std::uint64_t{2} * SOC_TICK_HZ));
  ASSERT_TRUE(rig->port->enumerate());
  for (const update::Image& image : new_pair())
    ASSERT_EQ(download(image.bytes), std::pair(0, int{kDfuIdle}));
  // No host resets within microseconds. That would cut the last request off, which is an error.
  rig->run_for_ticks(1);
  controller.reset_usb();
  rig->port->reconnect();
  EXPECT_EQ(pair_that_runs(*rig), "new");
  request({kIn, USB_REQ_GET_DESCRIPTOR, USB_DT_DEVICE << 8}, USB_DT_DEVICE_SIZE);
  EXPECT_EQ(int{load_little<usb_device_descriptor>(answer.data()).bcdDevice}, 0x0200);
}

TEST(BcdVersion, HasUsbsDigitsAndNeverFalls) {
  const auto bcd = [](const char* version) {
    return ibscope_bcd_version(update::parse_version(version));
  };
  EXPECT_EQ(bcd("12.3.4"), 0x1234);
  EXPECT_EQ(bcd("1.2.30"), 0x0129);
  EXPECT_EQ(bcd("1.10.0"), 0x0199);
  EXPECT_EQ(bcd("100.0.0"), 0x9999);
}

// USB 2.0, 9.6.2 and 9.6.4, and 5.8.3 for the sizes.
TEST_F(Usb, EachSpeedDescribesItselfAndTheOther) {
  for (const bool full_speed : {false, true}) {
    rig = std::make_unique<BoardRig>(owned_flash(), sim::Setup{}, 1, full_speed);
    rig->start();
    const auto bulk_bytes = [this](std::uint8_t type) {
      request({kIn, USB_REQ_GET_DESCRIPTOR, static_cast<std::uint16_t>(type << 8)}, 255);
      EXPECT_EQ(answer.at(1), type);
      return load_little<std::uint16_t>(&answer.at(USB_DT_CONFIG_SIZE + USB_DT_INTERFACE_SIZE + 4));
    };
    EXPECT_EQ(bulk_bytes(USB_DT_CONFIG), full_speed ? 64 : 512);
    EXPECT_EQ(bulk_bytes(USB_DT_OTHER_SPEED_CONFIG), full_speed ? 512 : 64);
    request({kIn, USB_REQ_GET_DESCRIPTOR, USB_DT_DEVICE_QUALIFIER << 8}, 10);
    EXPECT_EQ(load_little<usb_qualifier_descriptor>(answer.data()).bNumConfigurations, 1);
  }
  EXPECT_EQ(request({0, USB_REQ_SET_FEATURE, USB_DEVICE_TEST_MODE, USB_TEST_J << 8}),
            Result::kStalled);
}

// USB 2.0, 7.1.20 and 9.4.9.
TEST_F(Usb, ATestModeStartsWithin3MsOfItsStatusStageAndLastsUntilThePowerGoes) {
  sim::ControllerModel& controller = rig->board.controller;
  for (const int index : {0, USB_TEST_J << 8 | 1, USB_TEST_FORCE_ENABLE << 8, 0xC000}) {
    EXPECT_EQ(
        request({0, USB_REQ_SET_FEATURE, USB_DEVICE_TEST_MODE, static_cast<std::uint16_t>(index)}),
        Result::kStalled);
  }
  EXPECT_EQ(request({0, USB_REQ_CLEAR_FEATURE, USB_DEVICE_TEST_MODE, USB_TEST_J << 8}),
            Result::kStalled);
  for (const unsigned selector : {USB_TEST_J, USB_TEST_K, USB_TEST_SE0_NAK, USB_TEST_PACKET}) {
    ASSERT_EQ(request({0, USB_REQ_SET_FEATURE, USB_DEVICE_TEST_MODE,
                       static_cast<std::uint16_t>(selector << 8)}),
              Result::kDone);
    const std::uint64_t status_cycle = controller.cycles();
    EXPECT_TRUE(rig->port->run_until([&] { return controller.usb_test_mode() == selector; }, 1));
    EXPECT_LT(controller.cycles() - status_cycle, sim::ControllerModel::kClockHz * 3 / 1000);
    controller.reset_usb();
    rig->run_for_ticks(std::uint64_t{2} * SOC_WATCHDOG_TICKS);
    EXPECT_EQ(controller.usb_test_mode(), selector);
    rig->start();
  }
}

TEST_F(Usb, ADetachLeavesTheHostASecondAfterItsLastReset) {
  download(new_pair()[1].bytes);
  sim::ControllerModel& controller = rig->board.controller;
  const std::uint64_t attachment = controller.usb_attachment();
  const auto has_left = [&] { return controller.usb_attachment() != attachment; };
  EXPECT_EQ(request({kDfu, kDetach, 1000, 1}), Result::kDone);
  EXPECT_EQ(request({kDfu, kDownload, 0, 1}, 100), Result::kStalled);
  EXPECT_FALSE(rig->port->run_until(has_left, SOC_TICK_HZ - 10));
  controller.reset_usb();
  EXPECT_FALSE(rig->port->run_until(has_left, SOC_TICK_HZ - 10));
  EXPECT_TRUE(rig->port->run_until(has_left, 20));
}

// RAM starts as noise, so the lowest word that has changed shows how deep the stack has been.
TEST_F(Usb, NeitherProgramComesWithinAKibibyteOfTheEndOfItsStack) {
  constexpr std::ptrdiff_t kWords = STACK_BYTES / 4;
  sim::ControllerModel& controller = rig->board.controller;
  for (const bool in_recovery : {false, true}) {
    controller.hold_button(in_recovery);
    controller.power_up();
    const std::vector<std::uint32_t> noise = controller.ram();
    rig->port->reconnect();
    ASSERT_EQ(rig->controller->state().in_recovery != 0, in_recovery);
    EXPECT_EQ(download(new_pair()[0].bytes), std::pair(0, int{kDfuIdle}));
    update::install(*rig->controller, new_pair());
    rig->controller->restart();
    EXPECT_EQ(pair_that_runs(*rig), "new");
    update::roll_back(*rig->controller, true);

    const std::vector<std::uint32_t> now = controller.ram();
    const auto mark = std::mismatch(now.end() - kWords, now.end(), noise.end() - kWords).first;
    const std::ptrdiff_t used = 4 * (now.end() - mark);
    fmt::print("{} bytes of stack are used\n", used);
    EXPECT_GT(used, 1024) << "a check of a signature takes more";
    EXPECT_LE(used, STACK_BYTES - 1024);
  }
}

TEST_F(Usb, BulkDataBypassesTheCpuAndADamagedPacketComesAgain) {
  constexpr std::uint32_t kBytes = 256 << 10;
  const ibscope_ring_request ring{kBytes / hw::kPageBytes, 1};
  ASSERT_EQ(rig->controller->send(IBSCOPE_COMMAND_MAKE_RING, 0, bytes_of(ring)),
            IBSCOPE_OUTCOME_OK);
  const std::span memory(rig->board.ram.locate(hw::kPageBytes, kBytes, true), kBytes);
  Random random(1);
  for (std::uint8_t& byte : memory) byte = static_cast<std::uint8_t>(random.bits());

  // The first range is abandoned.
  for (const ibscope_upload range : {ibscope_upload{0, 4096}, {4, kBytes - 8}})
    ASSERT_EQ(rig->controller->send(IBSCOPE_COMMAND_UPLOAD, 0, bytes_of(range)),
              IBSCOPE_OUTCOME_OK);
  sim::ControllerModel& controller = rig->board.controller;
  const std::uint64_t start = controller.cycles();
  std::vector<std::uint8_t> received;
  while (received.size() < kBytes - 8 && controller.cycles() - start < kBytes)
    controller.transact({sim::kUsbAddress, 1, SOC_USB_TOKEN_IN, {}, random.chance(0.8)}, received);
  EXPECT_TRUE(std::ranges::equal(received, memory.subspan(4, kBytes - 8))) << "in a cycle a byte";
  EXPECT_EQ(controller.transact({sim::kUsbAddress, 1, SOC_USB_TOKEN_IN}, received),
            SOC_USB_ANSWER_NAK);
}

}  // namespace
}  // namespace ibscope::testing
