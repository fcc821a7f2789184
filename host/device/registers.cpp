#include "ibscope/device/registers.hpp"

#include <fmt/core.h>

#include <array>

#include "ibscope/error.hpp"

namespace ibscope::device {
namespace {

struct KnownBlock {
  std::string_view name;
  std::uint32_t type;
  std::uint32_t major_version;
};

constexpr std::array<KnownBlock, 6> kKnownBlocks{
    {{"identity", hw::identity::kType, hw::identity::kMajorVersion},
     {"link", hw::link::kType, hw::link::kMajorVersion},
     {"recorder", hw::recorder::kType, hw::recorder::kMajorVersion},
     {"dma", hw::dma::kType, hw::dma::kMajorVersion},
     {"match", hw::match::kType, hw::match::kMajorVersion},
     {"sequencer", hw::sequencer::kType, hw::sequencer::kMajorVersion}}};

void require_known_major_version(const hw::BlockHeader& header) {
  for (const KnownBlock& known : kKnownBlocks) {
    if (known.type != header.block_type || known.major_version == header.major_version) continue;
    throw IoError(fmt::format(
        "the BusEngine's {} block has major version {}, and this ibscope knows only {}; install an "
        "ibscope and a BusEngine that belong together",
        known.name, header.major_version, known.major_version));
  }
}

}  // namespace

Block::Block(Transport& transport, std::uint32_t type, std::uint32_t version)
    : transport_(transport) {
  if (const std::uint32_t magic = read32(hw::identity::kMagic); magic != hw::kMagic) {
    throw IoError(fmt::format("the device is no BusEngine: it answers {:#010x}", magic));
  }
  while (true) {
    const auto header = hw::BlockHeader::unpack(transport_.read(base_));
    if (header.block_type == type) require_known_major_version(header);
    if (header.block_type == type && header.version >= version) {
      version_ = header.version;
      return;
    }
    const std::uint32_t next = transport_.read(base_ + 4);
    if (next <= base_ || next >= hw::kRegisterBytes || next % 4 != 0) {
      throw IoError(fmt::format(
          "the BusEngine has no register block of type {} and version {} or later", type, version));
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
