#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ibscope::sim {

// The card's PCI configuration space, as it is after a reset: the BARs, MSI, and function-level
// reset. On a board it is part of the PCIe core.
class ConfigSpace {
 public:
  struct Message {
    std::uint64_t address;
    std::uint32_t data;
  };

  enum Bar : std::uint8_t { kRegisters, kMailbox };

  explicit ConfigSpace(bool has_mailbox);

  [[nodiscard]] std::uint32_t read(std::uint32_t offset, std::uint32_t bytes) const;
  void write(std::uint32_t offset, std::uint32_t value, std::uint32_t bytes);

  // Where a bus address is in the BAR, if the card answers it.
  [[nodiscard]] std::optional<std::uint32_t> decode(Bar bar, std::uint64_t address) const;
  [[nodiscard]] bool is_master() const;
  void force_master();
  // What an interrupt writes, if it is allowed to.
  [[nodiscard]] std::optional<Message> interrupt_message() const;
  [[nodiscard]] bool reset_requested() const;

 private:
  void define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable = 0);

  std::array<std::uint8_t, 256> bytes_{};
  std::array<std::uint8_t, 256> writable_{};
};

}  // namespace ibscope::sim
