#pragma once

#include <ibscope/image.h>
#include <ibscope/soc.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "board/board_ram.hpp"
#include "board/fpga.hpp"
#include "board/spi_flash.hpp"

class VController;
class VerilatedContext;

namespace ibscope::sim {

struct ControllerOptions {
  std::string rom;  // Words in hexadecimal
  std::uint32_t board = IBSCOPE_FIRST_BOARD;
  std::uint32_t serial = 1;
  std::uint64_t seed = 1;   // Of what flops and RAM hold when power comes
  bool full_speed = false;  // The USB port that it is plugged into has no high speed
};

// The Verilated controller, with the chips around it. Only ram() bypasses its ports.
// Its clock and the BusEngine's are not tied: each runs when it has work.
class ControllerModel {
 public:
  static constexpr std::uint64_t kClockHz = 24'000'000;

  ControllerModel(ControllerOptions options, NorFlash& flash, Fpga& fpga, BoardRam& ram);
  ControllerModel(const ControllerModel&) = delete;
  ControllerModel& operator=(const ControllerModel&) = delete;
  ~ControllerModel();

  // Takes the power away, if it is still there, and gives it back. It starts without.
  void power_up();
  [[nodiscard]] bool has_power() const { return top_ && flash_.has_power(); }

  // Whether nothing will happen before the next tick or input.
  [[nodiscard]] bool idle() const;
  // Runs until it is idle, but not for long.
  void run_a_moment();
  void skip_to_tick();
  [[nodiscard]] std::uint64_t cycles() const { return cycles_; }
  [[nodiscard]] std::uint64_t ticks() const { return ticks_; }

  void hold_button(bool held);
  [[nodiscard]] std::uint8_t leds() const;
  // What the configuration port was given last.
  [[nodiscard]] const std::string& engine_image() const { return engine_image_; }

  // The words of the CPU's own RAM, for tests.
  [[nodiscard]] std::vector<std::uint32_t> ram() const;

  // By their offsets in the card's BAR.
  std::uint32_t read_mailbox(std::uint32_t offset);
  void write_mailbox(std::uint32_t offset, std::uint32_t value);

  // This stands for the USB core. A transaction that is not `good` is one that the bus damaged.
  struct Transaction {
    std::uint8_t address;
    std::uint8_t endpoint;
    unsigned token;  // SOC_USB_TOKEN_*
    Bytes out;
    bool good = true;
  };
  // Which of its stays on the bus this is, from 1; 0 while it is off the bus.
  [[nodiscard]] std::uint64_t usb_attachment() const;
  void reset_usb();
  [[nodiscard]] bool is_at_full_speed() const { return options_.full_speed; }
  // The selector of the electrical test that the USB core carries out, or 0.
  [[nodiscard]] unsigned usb_test_mode() const;
  // Gives a SOC_USB_ANSWER_*, or nothing if no device has that address or it is in a test mode.
  std::optional<unsigned> transact(const Transaction& transaction, std::vector<std::uint8_t>& in);

 private:
  void cycle();
  void follow_engine_image();

  ControllerOptions options_;
  NorFlash& flash_;
  Fpga& fpga_;
  BoardRam& ram_;
  std::unique_ptr<VerilatedContext> context_;
  std::unique_ptr<VController> top_;
  std::optional<SpiFlash> spi_;

  std::uint64_t cycles_ = 0;
  std::uint64_t ticks_ = 0;
  std::uint64_t cycles_to_tick_ = 0;
  std::uint64_t attachments_ = 0;
  bool attached_ = false;
  bool button_ = false;
  std::string engine_image_;
};

}  // namespace ibscope::sim
