#pragma once

#include <VCore.h>

#include <cstdint>
#include <span>

// The ports of rtl/core/board_ports.svh, but for the clock and the data of the DMA's bus.
// clang-format off
#define IBSCOPE_BOARD_INPUTS(X) \
  X(rst_i) X(period_i) X(has_calendar_i) X(epoch_ns_i) X(time_step_ns_i) \
  X(button_i) X(trigger_in_i) X(stop_i) X(ext_i) \
  X(s_awvalid_i) X(s_awaddr_i) X(s_wvalid_i) X(s_wdata_i) X(s_wstrb_i) X(s_bready_i) \
  X(s_arvalid_i) X(s_araddr_i) X(s_rready_i) \
  X(m_awready_i) X(m_wready_i) X(m_bvalid_i) X(m_bresp_i) \
  X(m_arready_i) X(m_rvalid_i) X(m_rresp_i)
#define IBSCOPE_BOARD_OUTPUTS(X) \
  X(wake_ns_o) X(outputs_o) X(irq_o) X(recording_o) X(triggered_o) \
  X(s_awready_o) X(s_wready_o) X(s_bvalid_o) X(s_bresp_o) \
  X(s_arready_o) X(s_rvalid_o) X(s_rdata_o) X(s_rresp_o) \
  X(m_awvalid_o) X(m_awaddr_o) X(m_awlen_o) X(m_awsize_o) X(m_awburst_o) \
  X(m_wvalid_o) X(m_wlast_o) X(m_bready_o) \
  X(m_arvalid_o) X(m_araddr_o) X(m_arlen_o) X(m_arsize_o) X(m_arburst_o) X(m_rready_o)
#define IBSCOPE_CORE_PINS(X) \
  X(clk_i) X(front_end_ctrl_o) X(protocol_i) \
  IBSCOPE_BOARD_INPUTS(X) IBSCOPE_BOARD_OUTPUTS(X)
// The ports whose size depends on the engine's width.
#define IBSCOPE_SIZED_PINS(X) X(streams_i) X(m_wdata_o) X(m_wstrb_o) X(m_rdata_i)
// clang-format on

namespace ibscope::sim {

using PinBytes = std::span<std::uint8_t>;

template <typename Pin>
PinBytes bytes_of_pin(Pin& pin) {
  return {reinterpret_cast<std::uint8_t*>(&pin), sizeof pin};
}

// References to the ports of a Verilated bus_engine_core. Verilator makes the builds of the core
// unrelated classes with the same members, and this lets one bench drive any of them.
struct CorePins {
  template <typename Core>
  static CorePins of(Core& core) {
#define IBSCOPE_BIND(name) core.name,
#define IBSCOPE_BIND_BYTES(name) bytes_of_pin(core.name),
    return {IBSCOPE_CORE_PINS(IBSCOPE_BIND) IBSCOPE_SIZED_PINS(IBSCOPE_BIND_BYTES)};
#undef IBSCOPE_BIND_BYTES
#undef IBSCOPE_BIND
  }

#define IBSCOPE_DECLARE(name) decltype(VCore::name) name;  // NOLINT(bugprone-macro-parentheses)
  IBSCOPE_CORE_PINS(IBSCOPE_DECLARE)
#undef IBSCOPE_DECLARE
#define IBSCOPE_DECLARE(name) PinBytes name;
  IBSCOPE_SIZED_PINS(IBSCOPE_DECLARE)
#undef IBSCOPE_DECLARE
};

}  // namespace ibscope::sim
