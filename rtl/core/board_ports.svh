// The ports through which every BusEngine meets its board, whatever its front end. The core and
// each top level end their port lists by including this file.

    input logic        clk_i,
    input logic        rst_i,     // Synchronous to clk_i, and at least 8 cycles long
    input logic [15:0] period_i,  // Of clk_i, in 1/256 ns

    // A board that knows the time of day notes it when recording_o rises, and holds it here.
    input logic        has_calendar_i,
    input logic [63:0] epoch_ns_i,

    // A bench skips idle time by adding a step to the engine's clock, but must not step past
    // wake_ns_o. A board ties the step to zero.
    input  logic [63:0] time_step_ns_i,
    output logic [63:0] wake_ns_o,

    // The front panel. The inputs are asynchronous, and the board debounces the button.
    input  logic       button_i,
    input  logic       trigger_in_i,
    input  logic       stop_i,
    input  logic [7:0] ext_i,
    output logic [3:0] outputs_o,

    // The registers: an AXI4-Lite slave
    input  logic        s_awvalid_i,
    output logic        s_awready_o,
    input  logic [15:0] s_awaddr_i,
    input  logic        s_wvalid_i,
    output logic        s_wready_o,
    input  logic [31:0] s_wdata_i,
    input  logic [ 3:0] s_wstrb_i,
    output logic        s_bvalid_o,
    input  logic        s_bready_i,
    output logic [ 1:0] s_bresp_o,
    input  logic        s_arvalid_i,
    output logic        s_arready_o,
    input  logic [15:0] s_araddr_i,
    output logic        s_rvalid_o,
    input  logic        s_rready_i,
    output logic [31:0] s_rdata_o,
    output logic [ 1:0] s_rresp_o,

    // DMA to the host's memory: an AXI4 master with one ID
    output logic         m_awvalid_o,
    input  logic         m_awready_i,
    output logic [ 63:0] m_awaddr_o,
    output logic [  7:0] m_awlen_o,
    output logic [  2:0] m_awsize_o,
    output logic [  1:0] m_awburst_o,
    output logic         m_wvalid_o,
    input  logic         m_wready_i,
    output logic         m_wlast_o,
    input  logic         m_bvalid_i,
    output logic         m_bready_o,
    input  logic [  1:0] m_bresp_i,
    output logic         m_arvalid_o,
    input  logic         m_arready_i,
    output logic [ 63:0] m_araddr_o,
    output logic [  7:0] m_arlen_o,
    output logic [  2:0] m_arsize_o,
    output logic [  1:0] m_arburst_o,
    input  logic         m_rvalid_i,
    output logic         m_rready_o,
    input  logic [  1:0] m_rresp_i,
    // Its data has 512 bits, or 1,024 with the wide engine.
    output dma_pkg::bus_data_t    m_wdata_o,
    output dma_pkg::bus_strobes_t m_wstrb_o,
    input  dma_pkg::bus_data_t    m_rdata_i,

    output logic irq_o,
    output logic recording_o,  // For a lamp, and for a bench to start its traffic
    output logic triggered_o   // For a lamp
