#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "board/usb_board.hpp"
#include "qemu/card.hpp"
#include "qemu/usb_redirect.hpp"

namespace ibscope::sim {

inline constexpr std::size_t kMostCards = 8;

struct BridgeOptions {
  Setup setup;  // Of each card; only the first writes waves
  std::size_t cards = 1;
  bool iommu = false;
  bool usb = false;   // A USB analyzer in place of the cards
  std::string flash;  // Its file. Without `usb`, it gives the first card a controller
  bool hold_button = false;
};

// Runs QEMU with simulated cards on its PCI bus, or an analyzer on USB.
class Bridge {
 public:
  // Gives the answer to a line that the guest wrote to the character device "ibscope-control".
  using Control = std::function<std::string(const std::string& line)>;

  explicit Bridge(const BridgeOptions& options);

  // Adds its devices to the command, and gives its exit status. QEMU never outlives the call.
  int run(std::vector<std::string> command, const Control& control);

  [[nodiscard]] std::size_t cards() const { return slots_.size(); }
  Fpga& fpga(std::size_t number) { return usb_board_ ? usb_board_->fpga : card(number).fpga; }
  // These throw InputError where there is none.
  Card& card(std::size_t number);
  ControllerModel& controller();
  NorFlash& flash();
  UsbRedirect& usb();

 private:
  struct Slot {
    Socket socket;
    std::unique_ptr<Card> card;
  };

  void add_devices(std::vector<std::string>& command) const;
  [[noreturn]] void serve(const Control& control);
  // Gives the milliseconds until it has work again, or -1.
  int run_controller();

  bool iommu_;
  SystemBus bus_;
  Socket control_;
  NorFlash card_flash_;
  std::vector<Slot> slots_;
  std::unique_ptr<UsbBoard> usb_board_;
  std::unique_ptr<UsbRedirect> usb_;
  ControllerModel* controller_ = nullptr;
  std::chrono::steady_clock::time_point next_tick_;
};

}  // namespace ibscope::sim
