#pragma once

#include <memory>
#include <systemc>

namespace ibscope::sim {

// SystemC has one current kernel, which cannot be rebuilt once it has run. Each simulation has its
// own, and counts in femtoseconds.
class Kernel {
 public:
  Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  void select();

 private:
  std::unique_ptr<sc_core::sc_simcontext> context_ = std::make_unique<sc_core::sc_simcontext>();
};

}  // namespace ibscope::sim
