#include "ibscope/device/registers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/run_control.h"
#include "ibscope/text.hpp"

namespace ibscope::device {

Block::Block(Transport& transport, std::uint32_t type) : transport_(transport) {
  const auto* const needed =
      std::ranges::find(ibscope_needed_blocks, type, &ibscope_needed_block::type);
  if (needed == std::end(ibscope_needed_blocks))
    throw IoError(fmt::format("ibscope knows no register block of type {}", type));
  const std::string name = lower_case(needed->name);
  if (const std::uint32_t magic = read32(hw::identity::kMagic); magic != hw::kMagic) {
    throw IoError(fmt::format("the device is no BusEngine: it answers {:#010x}", magic));
  }
  while (true) {
    const auto header = hw::BlockHeader::unpack(transport_.read(base_));
    if (header.block_type == type && header.major_version != needed->major_version) {
      throw IoError(fmt::format(
          "the BusEngine's {} block has major version {}, and this ibscope knows only {}; install "
          "an ibscope and a BusEngine that belong together",
          name, header.major_version, needed->major_version));
    }
    version_ = header.version;
    if (header.block_type == type && version_ >= needed->least_version) return;
    const std::uint32_t next = transport_.read(base_ + 4);
    if (!ibscope_may_follow(needed, base_, next)) {
      throw IoError(fmt::format("the BusEngine has no {} block of version {} or later", name,
                                needed->least_version));
    }
    base_ = next;
  }
}

std::uint64_t Block::read(hw::Register reg) const {
  return reg.bytes == 4 ? read32(reg) : transport_.read64(base_ + reg.offset);
}

void Block::write(hw::Register reg, std::uint64_t value) const {
  transport_.write(base_ + reg.offset, static_cast<std::uint32_t>(value));
  if (reg.bytes == 8)
    transport_.write(base_ + reg.offset + 4, static_cast<std::uint32_t>(value >> 32));
}

}  // namespace ibscope::device
