#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "board/usb_board.hpp"
#include "qemu/card.hpp"
#include "qemu/usb_redirect.hpp"

namespace ibscope::sim {

inline constexpr std::size_t kMostCards = 8;
inline constexpr std::size_t kMostUsbAnalyzers = 8;

struct BridgeOptions {
  Setup setup;  // Of each analyzer; only the first writes waves
  std::size_t usb_analyzers = 0;
  std::size_t cards = 1;
  bool iommu = false;
  bool root_ports = false;  // Each card is behind one, where errors can be injected
  bool usb_full_speed = false;
  // One for each analyzer, as far as they go. A card has a controller only if it has a flash.
  std::vector<std::string> flashes;
  bool hold_button = false;
};

// Runs QEMU with simulated analyzers on USB, and cards on its PCI bus. They are numbered from 0,
// and those on USB come first.
class Bridge {
 public:
  // Gives the answer to a line that the guest wrote to the character device "ibscope-control".
  using Control = std::function<std::string(const std::string& line)>;

  explicit Bridge(const BridgeOptions& options);

  // Adds its devices to the command, and gives its exit status. QEMU never outlives the call.
  int run(std::vector<std::string> command, const Control& control);

  [[nodiscard]] std::size_t analyzers() const { return analyzers_.size(); }
  Fpga& fpga(std::size_t number);
  // These throw InputError where there is none.
  Card& card(std::size_t number);
  ControllerModel& controller(std::size_t number);
  NorFlash& flash(std::size_t number);
  UsbRedirect& usb(std::size_t number);

 private:
  // A USB analyzer or a card.
  struct Analyzer {
    Socket& socket() { return usb ? usb->socket : *card_socket; }
    // Gives the milliseconds until it has work again, or -1.
    int run_controller();

    std::unique_ptr<UsbBoard> usb_board;
    std::unique_ptr<UsbRedirect> usb;
    std::optional<Socket> card_socket;
    NorFlash card_flash;
    std::unique_ptr<Card> card;
    ControllerModel* controller = nullptr;
    std::chrono::steady_clock::time_point next_tick;
  };

  void add_analyzer(const BridgeOptions& options, const Setup& setup);
  void add_devices(std::vector<std::string>& command);
  [[noreturn]] void serve(const Control& control);

  bool iommu_;
  bool root_ports_;
  std::size_t usb_analyzers_;
  SystemBus bus_;
  Socket control_;
  std::deque<Analyzer> analyzers_;
};

}  // namespace ibscope::sim
