#pragma once

#include <cstdint>
#include <vector>

#include "flash/nor_flash.hpp"

namespace ibscope::sim {

// The pins and commands of a common SPI NOR chip. It is busy for a far shorter time than a real
// one, but long enough to ignore firmware that does not wait.
class SpiFlash {
 public:
  explicit SpiFlash(NorFlash& cells) : cells_(cells) {}

  // Once per cycle of the controller. Gives MISO.
  bool step(bool selected, bool clock, bool mosi) {
    if (selected || selected_) follow(selected, clock, mosi);
    busy_cycles_ -= busy_cycles_ != 0;
    return miso_;
  }
  // For time in which the controller's clock stands still.
  void finish_work() { busy_cycles_ = 0; }

 private:
  void follow(bool selected, bool clock, bool mosi);
  [[nodiscard]] std::uint32_t address() const;
  std::uint8_t next_byte(std::uint8_t received);
  void end_command();

  NorFlash& cells_;
  bool selected_ = false;
  bool clock_ = false;
  bool miso_ = true;
  unsigned bits_ = 0;
  std::uint8_t in_ = 0;
  std::uint8_t out_ = 0;
  std::vector<std::uint8_t> command_;
  std::uint32_t bytes_read_ = 0;
  bool ignored_ = false;
  bool may_write_ = false;
  std::uint32_t busy_cycles_ = 0;
};

}  // namespace ibscope::sim
