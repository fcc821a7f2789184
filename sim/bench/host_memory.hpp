#pragma once

#include <cstdint>
#include <vector>

#include "bench/memory.hpp"
#include "ibscope/device/transport.hpp"
#include "ibscope/mapping.hpp"

namespace ibscope::sim {

// A host's RAM, as a device sees it: a ring whose pages are scattered above 4 GiB, with a hole
// after each. An access to anything but the ring and its descriptors gets an error.
class HostMemory final : public Memory {
 public:
  explicit HostMemory(std::uint64_t seed) : seed_(seed) {}

  device::Ring allocate(std::uint64_t segment_bytes, std::uint32_t segments);
  std::uint8_t* locate(std::uint64_t address, std::size_t bytes, bool write) override;

 private:
  std::uint64_t seed_;
  Mapping ring_;
  std::vector<std::uint32_t> page_in_slot_;
  std::vector<std::uint64_t> descriptors_;
};

}  // namespace ibscope::sim
