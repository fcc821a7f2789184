// The rules of the firmware's update library.
#include "firmware/releases.hpp"
#include "update/slots.h"

namespace ibscope::testing {
namespace {

constexpr unsigned kFirmware = IBSCOPE_IMAGE_FIRMWARE;
constexpr unsigned kBusEngine = IBSCOPE_IMAGE_BUSENGINE;

void damage(NativeBoard& board, unsigned kind, unsigned slot) {
  board.flash.program_page(slot_address(kind, slot) + 1000, std::vector<std::uint8_t>(8));
}

TEST(Update, ABadHeaderIsRefusedWithItsReasonBeforeAnythingIsWritten) {
  const Release running(1, 1, 5);
  NativeBoard board = board_with({running});
  const update::SecretKey owner = key(1);
  const update::Facts facts{2, 1, 1, 5};
  const Bytes payload = bytes_of_text("payload");
  const auto resigned = [&](const std::function<void(ibscope_image_header&)>& edit) {
    update::Image image = signed_image(kFirmware, facts, "payload");
    ibscope_image_header header = image.header();
    edit(header);
    std::ranges::copy(owner.sign(bytes_of(header).first(offsetof(ibscope_image_header, signature))),
                      header.signature);
    store_little(image.bytes.data(), header);
    return image;
  };
  const std::vector<std::pair<update::Image, ibscope_outcome>> cases{
      {update::Image::pack(kFirmware, 1, facts, payload, nullptr), IBSCOPE_OUTCOME_UNSIGNED},
      {update::Image::pack(kFirmware, 2, facts, payload, &owner), IBSCOPE_OUTCOME_OTHER_BOARD},
      {signed_image(kFirmware, facts, "payload", 2), IBSCOPE_OUTCOME_OTHER_KEY},
      {signed_image(kBusEngine, {2, 1, 1, 4}, "payload"), IBSCOPE_OUTCOME_BELOW_COUNTER},
      {key_image(2, 2), IBSCOPE_OUTCOME_OTHER_KEY},
      {resigned([](auto& header) { header.magic = 0; }), IBSCOPE_OUTCOME_NOT_AN_IMAGE},
      {resigned([](auto& header) { header.format = 2; }), IBSCOPE_OUTCOME_NEWER_FORMAT},
      {resigned([](auto& header) { header.kind = 3; }), IBSCOPE_OUTCOME_NEWER_FORMAT},
      {resigned([](auto& header) { header.payload_bytes = 0; }), IBSCOPE_OUTCOME_CUT_OFF},
      {resigned([](auto& header) { header.payload_bytes = IBSCOPE_MOST_FIRMWARE_BYTES + 1; }),
       IBSCOPE_OUTCOME_TOO_LONG}};
  const std::uint64_t operations = board.flash.operations();
  for (const auto& [image, outcome] : cases) {
    EXPECT_EQ(board.receive(image.bytes, true), outcome);
    EXPECT_EQ(update_commit(&board.library, 1), IBSCOPE_OUTCOME_CUT_OFF);
  }
  EXPECT_EQ(board.flash.operations(), operations);
}

TEST(Update, NoAlteredByteAndNoOtherLengthIsTaken) {
  const Release running(1);
  NativeBoard board = board_with({running});
  for (const update::Image& image :
       {signed_image(kFirmware, {2, 1, 1}, std::string(300, 'x')), key_image(2, 1)}) {
    const auto expect_refused = [&](Bytes bytes) {
      board.receive(bytes);
      EXPECT_NE(update_commit(&board.library, 1U << image.header().kind), IBSCOPE_OUTCOME_OK);
      EXPECT_TRUE(board.is_owned_by(1));
    };
    for (std::size_t at = 0; at < image.bytes.size(); ++at) {
      SCOPED_TRACE(at);
      expect_refused(Bytes(image.bytes).first(at));
      std::vector<std::uint8_t> altered = image.bytes;
      altered[at] ^= static_cast<std::uint8_t>(1 << at % 8);
      expect_refused(altered);
    }
    std::vector<std::uint8_t> longer = image.bytes;
    longer.push_back(0);
    expect_refused(longer);
  }
  EXPECT_TRUE(board.start() == running.payloads);
}

TEST(Update, TheFirstKeyNeedsTheButtonAndTheNextNeedsTheFirst) {
  NativeBoard board;
  EXPECT_EQ(board.receive(Release(1).images[0].bytes, true), IBSCOPE_OUTCOME_NO_KEY);
  EXPECT_EQ(board.install({key_image(1, 1)}), IBSCOPE_OUTCOME_NEEDS_BUTTON);
  EXPECT_EQ(board.install({key_image(1, 1)}, true), IBSCOPE_OUTCOME_OK);
  EXPECT_EQ(board.install({key_image(2, 2)}, true), IBSCOPE_OUTCOME_OTHER_KEY);
  EXPECT_EQ(board.install({key_image(2, 1)}), IBSCOPE_OUTCOME_OK);
  EXPECT_EQ(board.install(Release(1).images), IBSCOPE_OUTCOME_OTHER_KEY);
  EXPECT_EQ(board.install(Release(1, 1, 0, 2).images), IBSCOPE_OUTCOME_OK);
}

TEST(Update, ANewKeyKeepsWhatRunsAndShutsOutWhatWaitsOrRanBefore) {
  const Release running(2);
  NativeBoard waiting = board_with({Release(1), running});
  NativeBoard earlier(waiting);
  waiting.install(Release(3).images);
  for (NativeBoard* board : {&waiting, &earlier}) {
    EXPECT_EQ(board->install({key_image(2, 1)}), IBSCOPE_OUTCOME_OK);
    EXPECT_TRUE(board->start() == running.payloads);
  }
  EXPECT_EQ(earlier.roll_back(), IBSCOPE_OUTCOME_OTHER_KEY);
}

TEST(Update, NotEvenDamageBringsBackAnImageOfAnEarlierKey) {
  const Release next(2, 1, 0, 2);
  NativeBoard board = board_with({Release(1)});
  board.install({key_image(2, 1)});
  board.install(next.images);
  ASSERT_TRUE(board.start_and_confirm() == next.payloads);
  damage(board, kFirmware, board.library.state.active & 1);
  EXPECT_EQ(board.start(), std::nullopt);
  EXPECT_EQ(board.install({next.images[kFirmware]}), IBSCOPE_OUTCOME_OK);
  EXPECT_TRUE(board.start_and_confirm() == next.payloads);
}

TEST(Update, RotInOneCopyOfTheStateUndoesNoKeyCounterOrConfirmation) {
  const Release plain(2);
  const Release raising(2, 1, 9);
  NativeBoard rotated = board_with({plain});
  rotated.install({key_image(2, 1)});
  for (const std::uint32_t sector : {0, 1}) {
    EXPECT_TRUE(with_rotten_state(rotated, sector).is_owned_by(2));
    EXPECT_TRUE(with_rotten_state(board_with({Release(1), plain}), sector).start() ==
                plain.payloads);

    NativeBoard board = with_rotten_state(board_with({Release(1), raising}), sector);
    EXPECT_EQ(board.library.state.security_counters[kFirmware], 9U);
    board.start();
    EXPECT_TRUE(with_rotten_state(board, sector ^ 1).start() == raising.payloads)
        << "a start replaces the copy that is lost";
  }
}

TEST(Update, ImagesThatAreDroppedGetNoTrial) {
  const Release old(1);
  NativeBoard board = board_with({old});
  board.install(Release(2).images);
  NativeBoard checked(board);
  EXPECT_EQ(update_drop_waiting(&board.library, false), IBSCOPE_OUTCOME_OK);
  EXPECT_TRUE(board.start() == old.payloads);

  EXPECT_EQ(update_drop_waiting(&checked.library, true), IBSCOPE_OUTCOME_OK);
  EXPECT_TRUE(checked.start() == Release(2).payloads);
  EXPECT_EQ(update_drop_waiting(&checked.library, false), IBSCOPE_OUTCOME_ON_TRIAL);
}

TEST(Update, TheStatusKnowsOfDamageUntilTheSlotIsWrittenAnew) {
  const Release old(1);
  NativeBoard board = board_with({old, Release(2)});
  const unsigned slot = slot_in(board.library.state.active, kFirmware) ^ 1;
  const auto is_damaged = [&](unsigned which) {
    ibscope_controller_status status{};
    update_describe(&board.library, &status);
    return (status.slots[kFirmware][which].flags & IBSCOPE_SLOT_DAMAGED) != 0;
  };
  damage(board, kFirmware, slot);
  update_find_damage(&board.library);
  EXPECT_TRUE(is_damaged(slot));
  EXPECT_FALSE(is_damaged(slot ^ 1));
  const Bytes image = old.images[kFirmware].bytes;
  board.receive(image);
  EXPECT_FALSE(is_damaged(slot));
  board.receive(image.first(1000));
  EXPECT_TRUE(is_damaged(slot));
}

TEST(Update, AnImageHasOneTrialAndTheCounterRisesOnlyWhenItIsConfirmed) {
  const Release old(1);
  const Release next(2, 1, 9);
  NativeBoard board = board_with({old});
  board.install(next.images);
  EXPECT_TRUE(board.start() == next.payloads);
  EXPECT_EQ(board.install(Release(3, 1, 9).images), IBSCOPE_OUTCOME_ON_TRIAL);
  EXPECT_EQ(board.roll_back(), IBSCOPE_OUTCOME_ON_TRIAL);
  EXPECT_TRUE(board.start_and_confirm() == old.payloads);
  EXPECT_EQ(board.library.state.security_counters[kFirmware], 0U);

  board.install(next.images);
  board.start_and_confirm();
  EXPECT_EQ(board.roll_back(), IBSCOPE_OUTCOME_BELOW_COUNTER);
  damage(board, kFirmware, board.library.state.active & 1);
  EXPECT_EQ(board.start(), std::nullopt) << "not even damage brings back what is below it";
}

TEST(Update, ImagesThatNeedEachOtherSwitchTogether) {
  const Release old(1);
  const Release next(2, 2);
  NativeBoard board = board_with({old});
  board.install({next.images[kFirmware]});
  EXPECT_TRUE(board.start_and_confirm() == old.payloads);
  board.install({next.images[kBusEngine]});
  EXPECT_TRUE(board.start_and_confirm() == next.payloads);

  NativeBoard damaged(board);
  damage(damaged, kBusEngine, damaged.library.state.active >> 1);
  EXPECT_TRUE(damaged.start() == old.payloads);
  EXPECT_EQ(board.roll_back(), IBSCOPE_OUTCOME_OK);
  EXPECT_TRUE(board.start_and_confirm() == old.payloads);
}

TEST(Update, RollbacksUndoSeparateUpdatesNewestFirst) {
  const Release old(1);
  const Release next(2);
  NativeBoard board = board_with({old});
  for (const unsigned kind : {kBusEngine, kFirmware}) {
    board.install({next.images[kind]});
    board.start_and_confirm();
  }
  board.roll_back();
  EXPECT_TRUE(board.start_and_confirm() == Payloads(old.payloads.first, next.payloads.second));
  board.roll_back();
  EXPECT_TRUE(board.start_and_confirm() == old.payloads);
  EXPECT_EQ(board.roll_back(), IBSCOPE_OUTCOME_NO_EARLIER_IMAGE);
}

TEST(Update, AFlashThatTakesNothingIsReportedAndNoTrialStarts) {
  const Release old(1);
  NativeBoard board = board_with({old});
  board.install(Release(2).images);
  board.flash.plan({0, sim::Tear::kNothing});
  EXPECT_TRUE(board.start() == old.payloads);
  EXPECT_EQ(board.install(Release(3).images), IBSCOPE_OUTCOME_FLASH_FAILED);
}

TEST(Update, TheLargestBusEngineFitsBothSlotsBesideTheOthers) {
  const Release small(1);
  NativeBoard board = board_with({small});
  std::string payload;
  for (const char fill : {'a', 'b'}) {
    payload.assign(IBSCOPE_MOST_BUSENGINE_BYTES, fill);
    ASSERT_EQ(board.install({signed_image(kBusEngine, {2, 1, 1}, payload)}), IBSCOPE_OUTCOME_OK);
    EXPECT_TRUE(board.start_and_confirm() == Payloads(small.payloads.first, payload));
  }
  EXPECT_EQ(board.roll_back(), IBSCOPE_OUTCOME_OK);
}

}  // namespace
}  // namespace ibscope::testing
