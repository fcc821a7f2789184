#pragma once

#include <cstdint>
#include <vector>

#include "ibscope/mapping.hpp"

namespace ibscope::sim {

// The guest's RAM, which QEMU shares with us, by physical address.
class GuestRam {
 public:
  void clear() { regions_.clear(); }
  void add(std::uint64_t address, std::uint64_t bytes, int descriptor, std::uint64_t offset);

  // Null unless all of it is RAM.
  [[nodiscard]] std::uint8_t* locate(std::uint64_t address, std::size_t bytes) const;

 private:
  struct Region {
    std::uint64_t address;
    Mapping memory;
  };

  std::vector<Region> regions_;
};

}  // namespace ibscope::sim
