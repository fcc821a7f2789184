#include "bench/axi_lite_master.hpp"

#include <utility>

#include "ibscope/bytes.hpp"

namespace ibscope::sim {

AxiLiteMaster::AxiLiteMaster(const sc_core::sc_module_name& name, CorePins& pins, bool awkward)
    : sc_module(name), pins_(pins), awkward_(awkward) {
  socket.register_nb_transport_fw(this, &AxiLiteMaster::request);
}

tlm::tlm_sync_enum AxiLiteMaster::request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                          sc_core::sc_time& /*delay*/) {
  payload_ = &payload;
  cycles_ = 0;
  okay_ = true;
  read_address_ = read_answer_ = payload.is_read();
  write_address_ = write_data_ = write_answer_ = payload.is_write() || awkward_;
  pins_.s_awaddr_i = pins_.s_araddr_i = static_cast<SData>(payload.get_address());
  pins_.s_wdata_i = load_little<std::uint32_t>(payload.get_data_ptr());
  pins_.s_wstrb_i = payload.is_write() ? 0xF : 0x3;
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void AxiLiteMaster::sample() {
  if (pins_.s_awvalid_i != 0 && pins_.s_awready_o != 0) write_address_ = false;
  if (pins_.s_wvalid_i != 0 && pins_.s_wready_o != 0) write_data_ = false;
  if (pins_.s_arvalid_i != 0 && pins_.s_arready_o != 0) read_address_ = false;
  if (pins_.s_bvalid_o != 0 && pins_.s_bready_i != 0) {
    okay_ &= write_answer_ && !write_address_ && !write_data_ &&
             (pins_.s_bresp_o == 0) == payload_->is_write();
    write_answer_ = false;
  }
  if (pins_.s_rvalid_o != 0 && pins_.s_rready_i != 0) {
    store_little(payload_->get_data_ptr(), pins_.s_rdata_o);
    okay_ &= read_answer_ && !read_address_ && pins_.s_rresp_o == 0;
    read_answer_ = false;
  }
}

void AxiLiteMaster::drive() {
  constexpr int kAwkwardCycles = 3;
  ++cycles_;
  const bool holds_one_back = awkward_ && payload_->is_write() && cycles_ < kAwkwardCycles;
  const bool address_leads = payload_->get_address() % 8 == 0;
  pins_.s_awvalid_i = write_address_ && !(holds_one_back && !address_leads);
  pins_.s_wvalid_i = write_data_ && !(holds_one_back && address_leads);
  pins_.s_arvalid_i = read_address_;
  pins_.s_bready_i = pins_.s_rready_i = !awkward_ || cycles_ % (4 * kAwkwardCycles) == 0;
  if (write_answer_ || read_answer_) return;
  payload_->set_response_status(okay_ ? tlm::TLM_OK_RESPONSE : tlm::TLM_GENERIC_ERROR_RESPONSE);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  socket->nb_transport_bw(*std::exchange(payload_, nullptr), phase, delay);
}

}  // namespace ibscope::sim
