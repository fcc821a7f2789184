#include "qemu/card.hpp"

#include <utility>

namespace ibscope::sim {
namespace {

constexpr std::uint32_t kCommittedHigh = hw::dma::kAddress + hw::dma::kCommitted.offset + 4;
constexpr std::uint32_t kCommand = hw::recorder::kAddress + hw::recorder::kCommand.offset;
constexpr std::uint32_t kDoorbell = SOC_MAILBOX_BYTES;

}  // namespace

Card::Card(Setup setup, SystemBus& bus, std::uint8_t function, bool behind_iommu)
    : fpga(std::move(setup), *this), bus_(bus), function_(function), behind_iommu_(behind_iommu) {
  fpga.load(Build::kFull);
}

ControllerModel& Card::add_controller(const ControllerOptions& options, NorFlash& flash) {
  config_ = ConfigSpace(true);
  return controller_.emplace(options, flash, fpga, board_ram_.emplace());
}

void Card::reset() {
  config_ = ConfigSpace(controller_.has_value());
  fault_ = Fault::kNone;
  answer_is_held_ = false;
  fpga.restart();
}

void Card::set_fault(Fault fault) {
  if (fault == Fault::kPowerCycle) return reset();
  if (fault == Fault::kEngineReset) return fpga.restart();
  fault_ = fault;
  answer_is_held_ = false;
}

std::uint32_t Card::read_config(std::uint32_t offset, std::uint32_t bytes) const {
  return fault_ == Fault::kAllOnes ? UINT32_MAX >> (32 - 8 * bytes) : config_.read(offset, bytes);
}

void Card::write_config(std::uint32_t offset, std::uint32_t value, std::uint32_t bytes) {
  if (fault_ == Fault::kAllOnes) return;
  const bool was_master = config_.is_master();
  config_.write(offset, value, bytes);
  if (was_master && fault_ == Fault::kUnstoppable) config_.force_master();
  if (config_.reset_requested()) reset();
  if (behind_iommu_ && !was_master && config_.is_master()) iommu_.follow(bus_);
}

std::uint32_t Card::read(std::uint64_t bus_address) {
  if (fault_ == Fault::kAllOnes) return UINT32_MAX;
  if (const auto at = config_.decode(ConfigSpace::kMailbox, bus_address); at && controller_) {
    has_host_ = true;
    return answer_is_held_ && *at == kDoorbell ? 1 : controller_->read_mailbox(*at);
  }
  const auto offset = config_.decode(ConfigSpace::kRegisters, bus_address);
  if (!offset) return UINT32_MAX;
  const std::uint32_t value = fpga.read(*offset);
  pass_interrupt();
  if (fault_ == Fault::kWildPointer && *offset == kCommittedHigh) return value + 1;
  if (fault_ == Fault::kMajorVersion && *offset == hw::match::kAddress)
    return value + hw::BlockHeader{.major_version = 1}.pack();
  if (fault_ == Fault::kNoise && noise_.chance(0.05))
    return value ^ static_cast<std::uint32_t>(noise_.below(1ULL << noise_.between(1, 32)));
  return value;
}

void Card::write(std::uint64_t bus_address, std::uint32_t value) {
  if (fault_ == Fault::kAllOnes) return;
  if (const auto at = config_.decode(ConfigSpace::kMailbox, bus_address); at && controller_) {
    answer_is_held_ |= fault_ == Fault::kLateAnswer && *at == kDoorbell;
    return controller_->write_mailbox(*at, value);
  }
  const auto offset = config_.decode(ConfigSpace::kRegisters, bus_address);
  if (!offset || (fault_ == Fault::kUnstoppable && *offset == kCommand)) return;
  fpga.write(*offset, value);
  pass_interrupt();
}

void Card::run_a_moment() {
  fpga.run_a_moment();
  pass_interrupt();
}

void Card::pass_interrupt() {
  if (!fpga.take_interrupt()) return;
  const auto message = config_.interrupt_message();
  if (!message || fault_ == Fault::kNoInterrupt || fault_ == Fault::kAllOnes) return;
  bus_.write32(message->address, message->data);
  ++counts.interrupts;
}

std::uint8_t* Card::locate(std::uint64_t address, std::size_t bytes, bool write) {
  if (fault_ == Fault::kAllOnes || fault_ == Fault::kBusError) return nullptr;
  if (!config_.is_master()) {
    ++counts.refused;
    return nullptr;
  }
  const auto physical = iommu_.translate(ram, function_, address, write);
  std::uint8_t* const place = physical ? ram.locate(*physical, bytes) : nullptr;
  if (place == nullptr) {
    ++counts.stray;
    return nullptr;
  }
  counts.writes += write;
  counts.writes_above_4gib += write && *physical > UINT32_MAX;
  counts.translated += *physical != address;
  return place;
}

}  // namespace ibscope::sim
