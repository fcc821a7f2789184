#pragma once

#include <VBusEngine.h>

// clang-format off
#define IBSCOPE_ENGINE_PINS(X) \
  X(clk_i) X(rst_i) X(period_i) X(has_calendar_i) X(epoch_ns_i) X(time_step_ns_i) X(wake_ns_o) \
  X(button_i) X(trigger_in_i) X(stop_i) X(ext_i) X(outputs_o) X(rx0_clk_i) X(rx0_bits_i) \
  X(rx0_signal_i) X(rx1_clk_i) X(rx1_bits_i) X(rx1_signal_i) X(s_awvalid_i) X(s_awready_o) \
  X(s_awaddr_i) X(s_wvalid_i) X(s_wready_o) X(s_wdata_i) X(s_wstrb_i) X(s_bvalid_o) \
  X(s_bready_i) X(s_bresp_o) X(s_arvalid_i) X(s_arready_o) X(s_araddr_i) X(s_rvalid_o) \
  X(s_rready_i) X(s_rdata_o) X(s_rresp_o) X(m_awvalid_o) X(m_awready_i) X(m_awaddr_o) \
  X(m_awlen_o) X(m_awsize_o) X(m_awburst_o) X(m_wvalid_o) X(m_wready_i) X(m_wdata_o) \
  X(m_wstrb_o) X(m_wlast_o) X(m_bvalid_i) X(m_bready_o) X(m_bresp_i) X(m_arvalid_o) \
  X(m_arready_i) X(m_araddr_o) X(m_arlen_o) X(m_rvalid_i) X(m_rready_o) X(m_rdata_i) \
  X(m_rresp_i) X(irq_o) X(recording_o) X(triggered_o) X(upli_wires_i) X(upli_known_i) \
  X(upli_unknown_i) X(upli_cycle_i) X(upli_hold_o)
// clang-format on

namespace ibscope::sim {

// The ports of a Verilated bus_engine. Its builds are unrelated classes with the same members.
struct EnginePins {
  template <typename Top>
  static EnginePins of(Top& top) {
#define IBSCOPE_BIND(name) top.name,
    return {IBSCOPE_ENGINE_PINS(IBSCOPE_BIND)};
#undef IBSCOPE_BIND
  }

#define IBSCOPE_DECLARE(name) \
  decltype(VBusEngine::name) name;  // NOLINT(bugprone-macro-parentheses)
  IBSCOPE_ENGINE_PINS(IBSCOPE_DECLARE)
#undef IBSCOPE_DECLARE
};

}  // namespace ibscope::sim
