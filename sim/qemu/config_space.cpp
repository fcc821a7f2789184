#include "qemu/config_space.hpp"

#include <ibscope/soc.h>
#include <linux/pci_regs.h>

#include "ibscope/bytes.hpp"
#include "ibscope/hw.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint32_t kMsi = 0x40;
constexpr std::uint32_t kExpress = 0x60;
constexpr std::uint32_t kDataAcquisitionClass = 0x118000;
constexpr std::uint32_t kExpressVersion = 2;

constexpr std::uint32_t halves(std::uint32_t low, std::uint32_t high) { return high << 16 | low; }

}  // namespace

ConfigSpace::ConfigSpace(bool has_mailbox) {
  define(PCI_VENDOR_ID, halves(hw::kPciVendor, hw::kPciDevice));
  define(PCI_COMMAND, halves(0, PCI_STATUS_CAP_LIST),
         PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY | PCI_COMMAND_SERR |
             PCI_COMMAND_INTX_DISABLE);
  define(PCI_CLASS_REVISION, kDataAcquisitionClass << 8);
  // QEMU's proxy takes only 32-bit BARs.
  define(PCI_BASE_ADDRESS_0, 0, ~(hw::kRegisterBytes - 1));
  if (has_mailbox) define(PCI_BASE_ADDRESS_1, 0, ~(2 * SOC_MAILBOX_BYTES - 1));
  define(PCI_SUBSYSTEM_VENDOR_ID, halves(hw::kPciVendor, hw::kPciDevice));
  define(PCI_CAPABILITY_LIST, kMsi);

  define(kMsi, halves(kExpress << 8 | PCI_CAP_ID_MSI, PCI_MSI_FLAGS_64BIT),
         halves(0, PCI_MSI_FLAGS_ENABLE));
  define(kMsi + PCI_MSI_ADDRESS_LO, 0, ~3U);
  define(kMsi + PCI_MSI_ADDRESS_HI, 0, UINT32_MAX);
  define(kMsi + PCI_MSI_DATA_64, 0, UINT16_MAX);

  define(kExpress, halves(PCI_CAP_ID_EXP, PCI_EXP_TYPE_RC_END << 4 | kExpressVersion));
  define(kExpress + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_FLR);
  define(kExpress + PCI_EXP_DEVCTL, 0, UINT16_MAX);
}

void ConfigSpace::define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable) {
  store_little(&bytes_[offset], value);
  store_little(&writable_[offset], writable);
}

std::uint32_t ConfigSpace::read(std::uint32_t offset, std::uint32_t bytes) const {
  std::uint32_t value = 0;
  for (std::size_t at = std::size_t{offset} + bytes; at-- > offset;)
    value = value << 8 | (at < bytes_.size() ? bytes_[at] : UINT8_MAX);
  return value;
}

void ConfigSpace::write(std::uint32_t offset, std::uint32_t value, std::uint32_t bytes) {
  for (std::size_t at = offset; at < bytes_.size() && at - offset < bytes; ++at, value >>= 8)
    bytes_[at] = static_cast<std::uint8_t>((bytes_[at] & ~writable_[at]) | (value & writable_[at]));
}

std::optional<std::uint32_t> ConfigSpace::decode(Bar bar, std::uint64_t address) const {
  const std::uint32_t place = PCI_BASE_ADDRESS_0 + 4 * bar;
  const std::uint32_t bytes = -load_little<std::uint32_t>(&writable_[place]);
  const std::uint64_t offset = address - read(place, 4);
  if ((bytes_[PCI_COMMAND] & PCI_COMMAND_MEMORY) == 0 || offset >= bytes) return std::nullopt;
  return static_cast<std::uint32_t>(offset);
}

bool ConfigSpace::is_master() const { return (bytes_[PCI_COMMAND] & PCI_COMMAND_MASTER) != 0; }
void ConfigSpace::force_master() { bytes_[PCI_COMMAND] |= PCI_COMMAND_MASTER; }

std::optional<ConfigSpace::Message> ConfigSpace::interrupt_message() const {
  if (!is_master() || (read(kMsi + PCI_MSI_FLAGS, 2) & PCI_MSI_FLAGS_ENABLE) == 0)
    return std::nullopt;
  return Message{load_little<std::uint64_t>(&bytes_[kMsi + PCI_MSI_ADDRESS_LO]),
                 read(kMsi + PCI_MSI_DATA_64, 2)};
}

bool ConfigSpace::reset_requested() const {
  return (read(kExpress + PCI_EXP_DEVCTL, 2) & PCI_EXP_DEVCTL_BCR_FLR) != 0;
}

}  // namespace ibscope::sim
