// axi_system with the top that `ibscope probe generate bus.toml --replay waves.vcd` writes.
// Define SMALL for the top that --small writes.
module system_with_probe (
    input  logic clk, rst_n, start,
    output logic done,

    input  logic scope_s_axi_awvalid, scope_s_axi_wvalid, scope_s_axi_bready,
    input  logic scope_s_axi_arvalid, scope_s_axi_rready,
    input  logic [3:0] scope_s_axi_wstrb,
    input  logic [15:0] scope_s_axi_awaddr, scope_s_axi_araddr,
    input  logic [31:0] scope_s_axi_wdata,
    output logic scope_s_axi_awready, scope_s_axi_wready, scope_s_axi_bvalid,
    output logic scope_s_axi_arready, scope_s_axi_rvalid,
    output logic [1:0] scope_s_axi_bresp, scope_s_axi_rresp,
    output logic [31:0] scope_s_axi_rdata,
`ifndef SMALL
    input  logic scope_m_axi_awready, scope_m_axi_wready, scope_m_axi_bvalid,
    input  logic scope_m_axi_arready, scope_m_axi_rvalid,
    input  logic [1:0] scope_m_axi_bresp, scope_m_axi_rresp,
    input  ibscope_dma_pkg::bus_data_t scope_m_axi_rdata,
    output logic scope_m_axi_awvalid, scope_m_axi_wvalid, scope_m_axi_wlast,
    output logic scope_m_axi_bready, scope_m_axi_arvalid, scope_m_axi_rready,
    output logic [1:0] scope_m_axi_awburst, scope_m_axi_arburst,
    output logic [2:0] scope_m_axi_awsize, scope_m_axi_arsize,
    output logic [7:0] scope_m_axi_awlen, scope_m_axi_arlen,
    output logic [63:0] scope_m_axi_awaddr, scope_m_axi_araddr,
    output ibscope_dma_pkg::bus_data_t scope_m_axi_wdata,
    output ibscope_dma_pkg::bus_strobes_t scope_m_axi_wstrb,
`endif
    input  logic scope_clk, scope_rst,
    output logic scope_irq
);
  `include "bus.svh"

  axi_system dut (.*);

  bus_probe probe (
      .scope_trigger_in(1'b0),
      .scope_ext(8'b0),
      .scope_outputs(),
      .scope_recording(),
      .scope_triggered(),
      .*
  );
endmodule
