#pragma once

#include <verilated_save.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace ibscope::sim {

// The whole state of a Verilated model, as Verilator's own save and restore give and take it.
class Checkpoint {
 public:
  void save(const std::function<void(VerilatedSerialize&)>& model);
  void restore(const std::function<void(VerilatedDeserialize&)>& model) const;

 private:
  std::vector<std::uint8_t> bytes_;
};

}  // namespace ibscope::sim
