#include "board/spi_flash.hpp"

#include <utility>

namespace ibscope::sim {
namespace {

enum : std::uint8_t {
  kProgramCommand = 0x02,
  kReadCommand = 0x03,
  kStatusCommand = 0x05,
  kEnableCommand = 0x06,
  kEraseCommand = 0x20
};
constexpr std::size_t kAddressedBytes = 4;
constexpr std::uint8_t kUndriven = 0xFF;
constexpr std::uint32_t kProgramCycles = 1000;
constexpr std::uint32_t kEraseCycles = 10'000;

}  // namespace

void SpiFlash::follow(bool selected, bool clock, bool mosi) {
  if (!std::exchange(selected_, selected)) {
    command_.clear();
    bits_ = bytes_read_ = 0;
    out_ = kUndriven;
  }
  if (!selected) return end_command();
  if (std::exchange(clock_, clock) == clock) return;
  if (!clock) {
    miso_ = (out_ << bits_ & 0x80) != 0;
    return;
  }
  in_ = static_cast<std::uint8_t>(in_ << 1 | mosi);
  bits_ = (bits_ + 1) % 8;
  if (bits_ == 0) out_ = next_byte(in_);
}

std::uint32_t SpiFlash::address() const {
  return load_big<std::uint32_t>(command_.data()) << 8 >> 8;
}

std::uint8_t SpiFlash::next_byte(std::uint8_t received) {
  if (command_.empty()) ignored_ = busy_cycles_ != 0 && received != kStatusCommand;
  const bool takes_data = !command_.empty() && command_[0] == kProgramCommand;
  if (command_.size() < kAddressedBytes + (takes_data ? FLASH_PAGE_BYTES : 0))
    command_.push_back(received);
  if (command_[0] == kStatusCommand)
    return static_cast<std::uint8_t>((busy_cycles_ != 0) | may_write_ << 1);
  return command_[0] == kReadCommand && command_.size() == kAddressedBytes && !ignored_
             ? cells_.read(address() + bytes_read_++)
             : kUndriven;
}

void SpiFlash::end_command() {
  if (command_.empty() || ignored_ || bits_ != 0) return;
  if (command_[0] == kEnableCommand) may_write_ = true;
  if (command_.size() < kAddressedBytes ||
      (command_[0] != kEraseCommand && command_[0] != kProgramCommand) ||
      !std::exchange(may_write_, false)) {
    return;
  }
  if (command_[0] == kEraseCommand) {
    cells_.erase_sector(address());
    busy_cycles_ = kEraseCycles;
  } else {
    cells_.program_page(address(), Bytes(command_).subspan(kAddressedBytes));
    busy_cycles_ = kProgramCycles;
  }
}

}  // namespace ibscope::sim
