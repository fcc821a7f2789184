#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "qemu/card.hpp"

namespace ibscope::sim {

inline constexpr std::size_t kMostCards = 8;

struct BridgeOptions {
  Setup setup;  // Of each card; only the first writes waves
  std::size_t cards = 1;
  bool iommu = false;
};

// Runs QEMU with simulated cards on its PCI bus.
class Bridge {
 public:
  // Gives the answer to a line that the guest wrote to the character device "ibscope-control".
  using Control = std::function<std::string(const std::string& line)>;

  explicit Bridge(const BridgeOptions& options);

  // Adds its devices to the command, and gives its exit status. QEMU never outlives the call.
  int run(std::vector<std::string> command, const Control& control);

  [[nodiscard]] std::size_t cards() const { return slots_.size(); }
  Card& card(std::size_t number) { return *slots_.at(number).card; }

 private:
  struct Slot {
    Socket socket;
    std::unique_ptr<Card> card;
  };

  void add_devices(std::vector<std::string>& command) const;
  [[noreturn]] void serve(const Control& control);

  bool iommu_;
  SystemBus bus_;
  Socket control_;
  std::vector<Slot> slots_;
};

}  // namespace ibscope::sim
