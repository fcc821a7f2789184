#pragma once

#include "bench/core_pins.hpp"

// After Verilator's headers; see core_domain.hpp.
#include <tlm_utils/passthrough_target_socket.h>

#include <systemc>
#include <tlm>

namespace ibscope::sim {

// Turns TLM accesses of 32 bits into AXI4-Lite transfers, one at a time.
//
// An awkward master sends address and data apart, is slow to take answers, and sends
// with each read a write of half a word to the same address, which must be refused.
class AxiLiteMaster : public sc_core::sc_module {
 public:
  AxiLiteMaster(const sc_core::sc_module_name& name, CorePins& pins, bool awkward);

  [[nodiscard]] bool busy() const { return payload_ != nullptr; }
  void sample();  // Just before a rising edge, if busy
  void drive();   // Just after it

  tlm_utils::passthrough_target_socket<AxiLiteMaster> socket{"socket"};

 private:
  tlm::tlm_sync_enum request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);

  CorePins& pins_;
  tlm::tlm_generic_payload* payload_ = nullptr;
  bool awkward_;
  int cycles_ = 0;  // Of this access
  // What is still to be handed over, on the channels AW, W, B, AR and R.
  bool write_address_ = false;
  bool write_data_ = false;
  bool write_answer_ = false;
  bool read_address_ = false;
  bool read_answer_ = false;
  bool okay_ = true;
};

}  // namespace ibscope::sim
