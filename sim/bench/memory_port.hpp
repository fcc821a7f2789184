#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <cstring>
#include <systemc>
#include <tlm>

#include "bench/memory.hpp"

namespace ibscope::sim {

// A Memory as a TLM-2.0 target.
class MemoryPort : public sc_core::sc_module {
 public:
  MemoryPort(const sc_core::sc_module_name& name, Memory& memory)
      : sc_module(name), memory_(memory) {
    socket.register_b_transport(this, &MemoryPort::transport);
  }

  tlm_utils::passthrough_target_socket<MemoryPort> socket{"socket"};

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    const std::size_t length = payload.get_data_length();
    std::uint8_t* const data = payload.get_data_ptr();
    const std::uint8_t* const enables = payload.get_byte_enable_ptr();
    std::uint8_t* const place = memory_.locate(payload.get_address(), length, payload.is_write());
    payload.set_response_status(place != nullptr ? tlm::TLM_OK_RESPONSE
                                                 : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (place == nullptr) return;
    if (payload.is_read()) {
      std::memcpy(data, place, length);
    } else if (enables == nullptr) {
      std::memcpy(place, data, length);
    } else {
      for (std::size_t i = 0; i < length; ++i) {
        if (enables[i] == TLM_BYTE_ENABLED) place[i] = data[i];
      }
    }
  }

  Memory& memory_;
};

}  // namespace ibscope::sim
