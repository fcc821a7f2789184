#pragma once

#include <functional>

#include "board/usb_host.hpp"

namespace ibscope::sim {

// The analyzer as a USB instrument: controller, flash, BusEngine and RAM.
struct UsbBoard {
  UsbBoard(const ControllerOptions& options, NorFlash chip, Setup setup)
      : flash(std::move(chip)),
        fpga(std::move(setup), ram),
        controller(options, flash, fpga, ram) {}

  NorFlash flash;
  BoardRam ram;
  Fpga fpga;
  ControllerModel controller;
};

// A cable from libibscope straight to a board. Time passes only inside its calls, and skips what
// the controller sleeps through.
class DirectPort final : public usb::Port {
 public:
  // The board must outlive it.
  explicit DirectPort(UsbBoard& board, std::string name = "sim")
      : board_(board), name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  void claim() override {}
  std::optional<std::size_t> control(const usb::Request& request,
                                     std::span<std::uint8_t> data) override;
  void receive(std::span<std::uint8_t> data) override;
  void pause() override;
  // Waits until the device attaches, also for the first time, and enumerates it.
  void reconnect() override;
  // Resets the bus, gives an address and sets the configuration.
  bool enumerate();

  // False if it has not come true in so many ticks, or the power has gone.
  bool run_until(const std::function<bool()>& condition, std::uint64_t most_ticks);
  // Gives anything but kPending.
  UsbTransfer::Result complete(UsbTransfer& transfer);

 private:
  void expect_answer(UsbTransfer::Result result) const;

  UsbBoard& board_;
  std::string name_;
  std::uint64_t attachment_ = 0;
};

}  // namespace ibscope::sim
