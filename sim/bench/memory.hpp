#pragma once

#include <cstdint>

namespace ibscope::sim {

// What the engine's bus leads to.
class Memory {
 public:
  virtual ~Memory() = default;

  // The bytes at a bus address, which stay within one page. Null if the bus refuses the access.
  virtual std::uint8_t* locate(std::uint64_t address, std::size_t bytes, bool write) = 0;
};

}  // namespace ibscope::sim
