#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "board/shipment.hpp"
#include "board/usb_board.hpp"
#include "ibscope/error.hpp"
#include "ibscope/update/install.hpp"
#include "ibscope/usb/analyzer.hpp"
#include "support/native_board.hpp"

namespace ibscope::testing {

// The real firmware on the Verilated controller, with libibscope at the other end of the cable.
struct BoardRig {
  explicit BoardRig(sim::NorFlash flash, sim::Setup setup = {}, std::uint64_t seed = 1,
                    bool full_speed = false)
      : board({.rom = sim::Shipment::installed().controller().rom,
               .seed = seed,
               .full_speed = full_speed},
              std::move(flash), std::move(setup)) {}

  update::State start() {
    board.controller.power_up();
    port->reconnect();
    return controller->state();
  }

  // Without a host.
  void run_for_ticks(std::uint64_t ticks) {
    port->run_until([] { return false; }, ticks);
  }

  sim::UsbBoard board;
  std::shared_ptr<sim::DirectPort> port = std::make_shared<sim::DirectPort>(board);
  std::unique_ptr<update::Controller> controller = usb::open_controller(port);
};

class WithFirmware : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      sim::Shipment::installed();
    } catch (const IoError& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  // As from the maker, with key 1, and with these images waiting for their trial.
  static sim::NorFlash owned_flash(const std::vector<update::Image>& waiting = {}) {
    NativeBoard board(sim::Shipment::installed().new_flash());
    board.install({key_image(1, 1)}, true);
    if (!waiting.empty()) {
      EXPECT_EQ(board.install(waiting), IBSCOPE_OUTCOME_OK);
    }
    return board.flash;
  }

  // Both are version 2.0.0 and need each other. The program calls itself "APPLICATION".
  static std::vector<update::Image> new_pair() {
    std::string program = sim::Shipment::installed().application();
    program.replace(program.find("application"), 11, "APPLICATION");
    const update::Facts facts{2 << 24, 2, 2};
    return {signed_image(IBSCOPE_IMAGE_FIRMWARE, facts, program),
            signed_image(IBSCOPE_IMAGE_BUSENGINE, facts, sim::kBuildImages[1])};
  }

  // By what the code and the engine say of themselves, and not only the headers.
  static std::string pair_that_runs(BoardRig& rig) {
    const update::State state = rig.controller->state();
    if (!update::why_unfit(state, "").empty()) return state.title() + ", unfit";
    const int signs = state.program_name().starts_with("APPLICATION") +
                      (rig.controller->capacity().states == 8) +
                      (state.title() == "firmware 2.0.0 and BusEngine 2.0.0");
    return signs == 3 ? "new" : signs == 0 ? "old" : "mixed";
  }
};

}  // namespace ibscope::testing
