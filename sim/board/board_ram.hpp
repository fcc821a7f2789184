#pragma once

#include "bench/memory.hpp"
#include "ibscope/mapping.hpp"

namespace ibscope::sim {

// A board's own RAM, from address 0. An access beyond it gets an error.
class BoardRam final : public Memory {
 public:
  static constexpr std::uint32_t kMebibytes = 2048;

  std::uint8_t* locate(std::uint64_t address, std::size_t bytes, bool /*write*/) override {
    const auto all = memory_.bytes();
    return address < all.size() && bytes <= all.size() - address ? &all[address] : nullptr;
  }

 private:
  Mapping memory_ = Mapping::zeros(std::size_t{kMebibytes} << 20);
};

}  // namespace ibscope::sim
