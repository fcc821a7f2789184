#pragma once

#include <VBusEngine.h>
#include <tlm_utils/passthrough_target_socket.h>

#include <systemc>
#include <tlm>

namespace ibscope::sim {

// Turns TLM accesses of 32 bits into AXI4-Lite transfers, one at a time.
class AxiLiteMaster : public sc_core::sc_module {
 public:
  AxiLiteMaster(const sc_core::sc_module_name& name, VBusEngine& pins);

  [[nodiscard]] bool busy() const { return payload_ != nullptr; }
  void sample();  // Just before a rising edge, if busy
  void drive();   // Just after it

  tlm_utils::passthrough_target_socket<AxiLiteMaster> socket{"socket"};

 private:
  tlm::tlm_sync_enum request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);

  VBusEngine& pins_;
  tlm::tlm_generic_payload* payload_ = nullptr;
  bool address_offered_ = false;
  bool data_offered_ = false;
};

}  // namespace ibscope::sim
