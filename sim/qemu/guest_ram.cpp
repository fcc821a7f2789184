#include "qemu/guest_ram.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "ibscope/error.hpp"

namespace ibscope::sim {

void GuestRam::add(std::uint64_t address, std::uint64_t bytes, int descriptor,
                   std::uint64_t offset) {
  Mapping memory(bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset));
  if (!memory) throw IoError(fmt::format("cannot map the guest's RAM: {}", std::strerror(errno)));
  regions_.push_back({address, std::move(memory)});
}

std::uint8_t* GuestRam::locate(std::uint64_t address, std::size_t bytes) const {
  for (const Region& region : regions_) {
    const auto memory = region.memory.bytes();
    const std::uint64_t offset = address - region.address;
    if (offset < memory.size() && bytes <= memory.size() - offset) return &memory[offset];
  }
  return nullptr;
}

}  // namespace ibscope::sim
