// Trials, the watchdog, recovery and power cuts, with the real firmware on the RTL.
#include <zlib.h>

#include "board/assembler.hpp"
#include "board/board_rig.hpp"
#include "ibscope/error.hpp"
#include "support/records.hpp"

namespace ibscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using Boot = WithFirmware;

std::string kicking_for_ever() {
  return fmt::format("li x1, {}; li x2, {}; 1: sw x2, 0(x1); j 1b",
                     SOC_REGISTER_BASE + SOC_REG_SYSTEM_COMMAND,
                     SOC_SYSTEM_COMMAND_KICK_MASK | SOC_SYSTEM_COMMAND_SLEEP_MASK);
}

TEST_F(Boot, AnImageThatHangsIsRolledBackWithNoHost) {
  const std::vector<std::tuple<std::string, unsigned, unsigned>> hangs{
      {"1: j 1b", SOC_RESTART_CAUSE_WATCHDOG, SOC_WATCHDOG_TICKS},
      {"li x1, 0x70000000; lw x1, 0(x1)", SOC_RESTART_CAUSE_WATCHDOG, SOC_WATCHDOG_TICKS},
      {kicking_for_ever(), SOC_RESTART_CAUSE_TRIAL, SOC_TRIAL_TICKS}};
  for (const auto& [source, cause, ticks] : hangs) {
    SCOPED_TRACE(source);
    const Scratch folder;
    auto images = new_pair();
    images[0] = signed_image(IBSCOPE_IMAGE_FIRMWARE, {2 << 24, 2, 2, 5},
                             assemble(folder, "hang", source, SOC_RAM_BASE));
    BoardRig rig(owned_flash(images));
    const sim::ControllerModel& controller = rig.board.controller;
    rig.board.controller.power_up();
    ASSERT_TRUE(
        rig.port->run_until([&] { return controller.leds() == SOC_LEDS_READY_MASK; }, 2 * ticks));
    EXPECT_NEAR(static_cast<double>(controller.ticks()), ticks, 20);

    rig.port->reconnect();
    EXPECT_EQ(pair_that_runs(rig), "old");
    const update::State state = rig.controller->state();
    EXPECT_EQ(state.history, IBSCOPE_HISTORY_TRIAL_FAILED);
    EXPECT_EQ(state.trial_ended_by, cause);
    EXPECT_EQ(state.security_counters[IBSCOPE_IMAGE_FIRMWARE], 0U);
  }
}

TEST_F(Boot, OnlyImagesThatAHostReachesAreKept) {
  for (const bool has_host : {true, false}) {
    BoardRig rig(owned_flash(new_pair()));
    rig.board.controller.power_up();
    if (has_host) rig.port->reconnect();
    rig.run_for_ticks(SOC_TRIAL_TICKS + 100);
    if (!has_host) rig.port->reconnect();
    EXPECT_EQ(pair_that_runs(rig), has_host ? "new" : "old");
  }
}

TEST_F(Boot, ABitstreamReachesTheFpgaUnchangedAndIsDroppedIfItDoesNotLoad) {
  Random random(1);
  std::string bitstream(70'001, '\0');
  for (char& byte : bitstream) byte = static_cast<char>(random.bits());
  BoardRig rig(owned_flash());
  rig.start();
  update::install(*rig.controller,
                  std::array{signed_image(IBSCOPE_IMAGE_BUSENGINE, {9, 1, 1}, bitstream)});
  rig.controller->send(IBSCOPE_COMMAND_RESTART, 0, {});
  EXPECT_TRUE(rig.port->run_until([&] { return rig.board.controller.engine_image() == bitstream; },
                                  SOC_TRIAL_TICKS));
  rig.port->reconnect();
  EXPECT_EQ(pair_that_runs(rig), "old");
  EXPECT_EQ(rig.controller->state().trial_end(), SOC_RESTART_CAUSE_REQUEST);
  EXPECT_THAT(rig.controller->state().trial_failure(), HasSubstr("the BusEngine does not load"));
}

TEST(ConfigurationPort, LoadsTheBuildThatTheUserCodeNamesAndNothingThatIsDamaged) {
  const auto sample = [](const char* name) {
    std::string bytes(4 << 20, '\0');
    gzFile file = gzopen(
        fmt::format("{}/tests/bitstreams/{}.bit.gz", IBSCOPE_SOURCE_DIR, name).c_str(), "rb");
    bytes.resize(std::max(gzread(file, bytes.data(), static_cast<unsigned>(bytes.size())), 0));
    gzclose(file);
    return bytes;
  };
  sim::BoardRam ram;
  sim::Fpga fpga({}, ram);
  std::string damaged = sample("small");
  damaged.at(100'000) ^= 1;
  // The uncompressed one is whole, but its user code names no build.
  for (const std::string& image : {damaged, sample("other-part"), sample("uncompressed")}) {
    fpga.load_image(sample("small"));
    EXPECT_EQ(fpga.read(hw::sequencer::kAddress + hw::sequencer::kStates.offset), 8U);
    fpga.load_image(image);
    EXPECT_EQ(fpga.engine(), nullptr);
  }
}

TEST_F(Boot, ABlankBoardTakesAKeyAndImagesInRecoveryMode) {
  BoardRig rig({});
  EXPECT_EQ(rig.start().in_recovery, IBSCOPE_RECOVERY_NO_PAIR);
  EXPECT_EQ(rig.board.controller.leds(), SOC_LEDS_FAULT_MASK);
  EXPECT_THROW(update::install(*rig.controller, std::array{key_image(1, 1)}), InputError);
  rig.board.controller.hold_button(true);
  update::install(*rig.controller, std::array{key_image(1, 1)});
  update::install(*rig.controller, new_pair());
  rig.controller->restart();
  EXPECT_EQ(pair_that_runs(rig), "new") << "a button that is still held must not matter";
}

TEST_F(Boot, TheButtonAtPowerUpGivesRecoveryModeAndChangesNothing) {
  BoardRig rig(owned_flash());
  const std::uint64_t operations = rig.board.flash.operations();
  rig.board.controller.hold_button(true);
  const update::State state = rig.start();
  EXPECT_EQ(state.in_recovery, IBSCOPE_RECOVERY_BUTTON);
  EXPECT_THAT(update::why_unfit(state, "usb"),
              AllOf(HasSubstr("button"), EndsWith("ibscope update restart --device usb")));
  rig.controller->restart();
  EXPECT_EQ(pair_that_runs(rig), "old");
  EXPECT_EQ(rig.board.flash.operations(), operations);
}

// Half of the cuts fall in the last operations, which change the state.
class PowerCutOnRtl : public WithFirmware {
 protected:
  static void sample(const sim::NorFlash& flash, std::uint64_t cuts,
                     const std::function<void(BoardRig&)>& change,
                     const std::function<void(BoardRig&)>& check) {
    BoardRig whole(flash);
    whole.start();
    change(whole);
    const std::uint64_t operations = whole.board.flash.operations() - flash.operations();
    const char* const factor = std::getenv("IBSCOPE_CUTS");
    for (const std::uint64_t seed : seeds(cuts * (factor != nullptr ? std::stoull(factor) : 1))) {
      SCOPED_TRACE(fmt::format("IBSCOPE_SEED={}", seed));
      Random random(seed);
      BoardRig rig(flash, {}, seed);
      rig.start();
      const std::uint64_t last =
          seed % 2 == 0 ? operations : std::min<std::uint64_t>(operations, 8);
      rig.board.flash.plan({operations - 1 - random.below(last), random.pick(sim::kTears), seed});
      EXPECT_THROW(change(rig), IoError);
      ASSERT_FALSE(rig.board.flash.has_power());

      rig.board.controller.power_up();
      rig.board.flash.plan({random.below(2), random.pick(sim::kTears), seed});
      message_of<IoError>([&] { rig.port->reconnect(); });
      rig.board.flash.restore_power();
      rig.start();
      check(rig);
    }
  }

  static void expect_a_whole_pair(BoardRig& rig) {
    EXPECT_THAT(pair_that_runs(rig), AnyOf("old", "new"));
  }
};

TEST_F(PowerCutOnRtl, InAnUpdate) {
  const auto update = [](BoardRig& rig) {
    update::install(*rig.controller, new_pair());
    rig.controller->restart();
  };
  sample(owned_flash(), 10, update, expect_a_whole_pair);
}

TEST_F(PowerCutOnRtl, InARollback) {
  NativeBoard updated(owned_flash(new_pair()));
  updated.start_and_confirm();
  const auto roll_back = [](BoardRig& rig) {
    update::roll_back(*rig.controller, false);
    rig.controller->restart();
  };
  sample(updated.flash, 10, roll_back, expect_a_whole_pair);
}

TEST_F(PowerCutOnRtl, InAKeyRotation) {
  const auto rotate = [](BoardRig& rig) {
    update::install(*rig.controller, std::array{key_image(2, 1)});
  };
  sample(owned_flash(), 4, rotate, [](BoardRig& rig) {
    EXPECT_EQ(pair_that_runs(rig), "old");
    EXPECT_THAT(
        update::key_name(rig.controller->state().key),
        AnyOf(update::key_name(key(1).public_key()), update::key_name(key(2).public_key())));
  });
}

}  // namespace
}  // namespace ibscope::testing
