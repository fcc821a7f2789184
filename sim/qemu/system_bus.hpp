#pragma once

#include <cstdint>

#include "qemu/socket.hpp"

namespace ibscope::sim {

// Words on the guest's system bus, through QEMU's qtest protocol. The PCI proxy's own
// interrupts need KVM, so an MSI goes this way, as the write that it is.
class SystemBus {
 public:
  // It does not wait for QEMU.
  void write32(std::uint64_t address, std::uint32_t value);
  std::uint64_t read64(std::uint64_t address);
  // Takes the answers to writes that have arrived.
  void collect_answers(bool wait);

  Socket socket;

 private:
  std::uint64_t unanswered_ = 0;
};

}  // namespace ibscope::sim
