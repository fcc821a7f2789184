#pragma once

#include <cstdint>
#include <string_view>

#include "ibscope/device/transport.hpp"

namespace ibscope::device {

// One block of registers, found by its type wherever an image has put it.
class Block {
 public:
  // Throws IoError if the image lacks the block, or has a version of it that we cannot run.
  Block(Transport& transport, std::uint32_t type);

  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] std::uint64_t read(hw::Register reg) const;
  [[nodiscard]] std::uint32_t read32(hw::Register reg) const {
    return transport_.read(base_ + reg.offset);
  }
  void write(hw::Register reg, std::uint64_t value) const;

 private:
  Transport& transport_;
  std::uint32_t base_ = 0;
  std::uint32_t version_ = 0;
};

}  // namespace ibscope::device
