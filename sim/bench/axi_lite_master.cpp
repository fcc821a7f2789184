#include "bench/axi_lite_master.hpp"

#include <utility>

#include "ibscope/bytes.hpp"

namespace ibscope::sim {

AxiLiteMaster::AxiLiteMaster(const sc_core::sc_module_name& name, VBusEngine& pins)
    : sc_module(name), pins_(pins) {
  socket.register_nb_transport_fw(this, &AxiLiteMaster::request);
}

tlm::tlm_sync_enum AxiLiteMaster::request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                          sc_core::sc_time& /*delay*/) {
  payload_ = &payload;
  address_offered_ = true;
  data_offered_ = payload.is_write();
  pins_.s_awaddr_i = pins_.s_araddr_i = static_cast<SData>(payload.get_address());
  pins_.s_wdata_i = load_little<std::uint32_t>(payload.get_data_ptr());
  pins_.s_wstrb_i = 0xF;
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void AxiLiteMaster::sample() {
  if (pins_.s_awvalid_i != 0 && pins_.s_awready_o != 0) address_offered_ = false;
  if (pins_.s_arvalid_i != 0 && pins_.s_arready_o != 0) address_offered_ = false;
  if (pins_.s_wvalid_i != 0 && pins_.s_wready_o != 0) data_offered_ = false;
  if (pins_.s_rvalid_o != 0) store_little(payload_->get_data_ptr(), pins_.s_rdata_o);
  if (pins_.s_rvalid_o != 0 || pins_.s_bvalid_o != 0) {
    const bool okay = (payload_->is_read() ? pins_.s_rresp_o : pins_.s_bresp_o) == 0;
    payload_->set_response_status(okay ? tlm::TLM_OK_RESPONSE : tlm::TLM_GENERIC_ERROR_RESPONSE);
  }
}

void AxiLiteMaster::drive() {
  pins_.s_awvalid_i = address_offered_ && payload_->is_write();
  pins_.s_arvalid_i = address_offered_ && payload_->is_read();
  pins_.s_wvalid_i = data_offered_;
  if (payload_->get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE) return;
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  socket->nb_transport_bw(*std::exchange(payload_, nullptr), phase, delay);
}

}  // namespace ibscope::sim
