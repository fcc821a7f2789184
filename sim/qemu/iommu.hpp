#pragma once

#include <cstdint>
#include <optional>

#include "qemu/guest_ram.hpp"
#include "qemu/system_bus.hpp"

namespace ibscope::sim {

// QEMU's PCI proxy bypasses its own intel-iommu, so we walk the guest's VT-d tables, in legacy
// mode. Nothing is cached: an address fails the moment that the guest has unmapped it.
class Iommu {
 public:
  // Reads from the IOMMU's registers whether it is on, and where its tables are.
  void follow(SystemBus& bus);

  [[nodiscard]] bool on() const { return root_table_.has_value(); }
  // For a function on bus 0. Nothing if the tables forbid the access.
  [[nodiscard]] std::optional<std::uint64_t> translate(const GuestRam& ram, std::uint8_t function,
                                                       std::uint64_t address, bool write) const;

 private:
  std::optional<std::uint64_t> root_table_;
};

}  // namespace ibscope::sim
