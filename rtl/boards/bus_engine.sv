// The whole analyzer, between a board's transceivers and its bus.
//
// rst_i is synchronous to clk_i and lasts at least 8 cycles. clk_i must be faster than both
// rx_clk_i; to keep up with any traffic it is 1.34 times as fast. Protocol chooses the front end,
// and the other one's inputs are ignored.
module bus_engine
  import axi_pkg::*, hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
#(
    parameter int unsigned Protocol = 32'(ProtocolInfiniband),
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates
) (
    input logic        clk_i,
    input logic        rst_i,
    input logic [15:0] period_i,        // Of clk_i, in 1/256 ns

    // A board that knows the time of day notes it when recording_o rises, and holds it here.
    input logic        has_calendar_i,
    input logic [63:0] epoch_ns_i,

    // For benches, which may add idle time to the clock as far as wake_ns_o. A board adds none.
    input  logic [63:0] time_step_ns_i,
    output logic [63:0] wake_ns_o,

    // The inputs are asynchronous, and the button is debounced.
    input  logic       button_i,
    input  logic       trigger_in_i,
    input  logic       stop_i,
    input  logic [7:0] ext_i,
    output logic [3:0] outputs_o,

    // Per direction: 40 raw bits of each lane, lane 0 and the first bit lowest, and for each ten
    // of them whether there was a signal.
    input logic         rx0_clk_i,
    input logic [159:0] rx0_bits_i,
    input logic [ 15:0] rx0_signal_i,
    input logic         rx1_clk_i,
    input logic [159:0] rx1_bits_i,
    input logic [ 15:0] rx1_signal_i,

    // UPLI, synchronous to clk_i: its wires, those that are connected, those that a simulation
    // shows as X or Z, and the number of the cycle. See upli_tap.
    input  logic [$bits(upli_spec_pkg::wires_t)-1:0]   upli_wires_i,
    input  logic [$bits(upli_spec_pkg::signals_t)-1:0] upli_known_i,
    input  logic [$bits(upli_spec_pkg::signals_t)-1:0] upli_unknown_i,
    input  logic [47:0]                                upli_cycle_i,
    output logic                                       upli_hold_o,

    // AXI4-Lite slave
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

    // AXI4 master, with one ID
    output logic         m_awvalid_o,
    input  logic         m_awready_i,
    output logic [ 63:0] m_awaddr_o,
    output logic [  7:0] m_awlen_o,
    output logic [  2:0] m_awsize_o,
    output logic [  1:0] m_awburst_o,
    output logic         m_wvalid_o,
    input  logic         m_wready_i,
    output logic [511:0] m_wdata_o,
    output logic [ 63:0] m_wstrb_o,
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
    input  logic [511:0] m_rdata_i,
    input  logic [  1:0] m_rresp_i,

    output logic irq_o,
    output logic recording_o,  // For lamps, and for a bench to start its traffic
    output logic triggered_o
);
  axil_req_t axil_req;
  axil_rsp_t axil_rsp;
  axi_req_t axi_req;
  axi_rsp_t axi_rsp;

  assign axil_req = '{aw_valid: s_awvalid_i, aw_addr: s_awaddr_i,
                      w_valid: s_wvalid_i, w_data: s_wdata_i, w_strb: s_wstrb_i,
                      b_ready: s_bready_i,
                      ar_valid: s_arvalid_i, ar_addr: s_araddr_i,
                      r_ready: s_rready_i};
  assign s_awready_o = axil_rsp.aw_ready;
  assign s_wready_o = axil_rsp.w_ready;
  assign s_bvalid_o = axil_rsp.b_valid;
  assign s_bresp_o = axil_rsp.b_resp;
  assign s_arready_o = axil_rsp.ar_ready;
  assign s_rvalid_o = axil_rsp.r_valid;
  assign s_rdata_o = axil_rsp.r_data;
  assign s_rresp_o = axil_rsp.r_resp;

  assign m_awvalid_o = axi_req.aw_valid;
  assign {m_awburst_o, m_awsize_o, m_awlen_o, m_awaddr_o} = axi_req.aw;
  assign m_wvalid_o = axi_req.w_valid;
  assign m_wdata_o = axi_req.w.data;
  assign m_wstrb_o = axi_req.w.strb;
  assign m_wlast_o = axi_req.w.last;
  assign m_bready_o = axi_req.b_ready;
  assign m_arvalid_o = axi_req.ar_valid;
  assign {m_arburst_o, m_arsize_o, m_arlen_o, m_araddr_o} = axi_req.ar;
  assign m_rready_o = axi_req.r_ready;
  assign axi_rsp = '{aw_ready: m_awready_i, w_ready: m_wready_i,
                     b_valid: m_bvalid_i, b_resp: m_bresp_i,
                     ar_ready: m_arready_i,
                     r_valid: m_rvalid_i, r_data: m_rdata_i, r_resp: m_rresp_i};

  logic rst_q, button, button_q, trigger_in, trigger_in_q, stop;
  logic [BreakoutInputs-1:0] ext;
  logic [15:0] period_q;
  time_t time_step_q;

  always_ff @(posedge clk_i) begin
    rst_q <= rst_i;
    period_q <= period_i;
    time_step_q <= time_step_ns_i;
    button_q <= button;
    trigger_in_q <= trigger_in;
  end

  // Each pin crosses alone, so inputs that change together may be seen a cycle apart.
  cdc_sync #(
      .Width(3 + BreakoutInputs)
  ) u_pins (
      .clk_i,
      .d_i({button_i, trigger_in_i, stop_i, ext_i}),
      .q_o({button, trigger_in, stop, ext})
  );

  reg_request_t request;
  logic [31:0] identity_read_data, link_read_data, engine_read_data, dma_read_data;
  logic [31:0] unused_scratch;

  axil_slave u_control (
      .clk_i,
      .rst_i      (rst_q),
      .axil_req_i (axil_req),
      .axil_rsp_o (axil_rsp),
      .request_o  (request),
      .read_data_i(identity_read_data | link_read_data | engine_read_data | dma_read_data)
  );

  identity_registers u_identity (
      .clk_i,
      .rst_i        (rst_q),
      .request_i    (request),
      .read_data_o  (identity_read_data),
      .core_period_i(period_q),
      .has_calendar_i,
      .epoch_ns_i,
      .protocol_i   (4'(Protocol)),
      .scratch_o    (unused_scratch)
  );

  run_state_e state;
  fine_time_t now;
  link_state_t [Directions-1:0] link_state;
  link_lanes_t [Directions-1:0] link_override;
  logic [Directions-1:0] beat_valid, busy, ready;
  beat_t beat[Directions];
  layout_t layout[Directions];

  link_registers u_link_registers (
      .clk_i,
      .rst_i      (rst_q),
      .request_i  (request),
      .locked_i   (state != RunStateIdle),
      .read_data_o(link_read_data),
      .state_i    (link_state),
      .lanes_o    (link_override)
  );

  if (Protocol == 32'(ProtocolUalink)) begin : g_ualink
    logic unused;
    assign unused = ^{rx0_clk_i, rx0_bits_i, rx0_signal_i, rx1_clk_i, rx1_bits_i, rx1_signal_i,
                      link_override, now.fraction};
    assign link_state = '0;

    upli_tap u_tap (
        .clk_i,
        .recording_i(recording_o),
        .now_ns_i   (now.ns),
        .sample_i   ({upli_cycle_i, upli_wires_i, upli_known_i, upli_unknown_i}),
        .hold_o     (upli_hold_o),
        .ready_i    (ready),
        .valid_o    (beat_valid),
        .beat_o     (beat),
        .layout_o   (layout),
        .busy_o     (busy)
    );
  end else begin : g_infiniband
    logic unused;
    assign unused = ^{upli_wires_i, upli_known_i, upli_unknown_i, upli_cycle_i};
    assign upli_hold_o = 1'b0;

    for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
      ib_receiver u_receiver (
          .rx_clk_i   (dir == 0 ? rx0_clk_i : rx1_clk_i),
          .rx_bits_i  (dir == 0 ? rx0_bits_i : rx1_bits_i),
          .rx_signal_i(dir == 0 ? rx0_signal_i : rx1_signal_i),
          .clk_i,
          .rst_i      (rst_q),
          .recording_i(recording_o),
          .period_i   (period_q),
          .now_i      (now),
          .override_i (link_override[dir]),
          .state_o    (link_state[dir]),
          .ready_i    (ready[dir]),
          .valid_o    (beat_valid[dir]),
          .beat_o     (beat[dir]),
          .layout_o   (layout[dir]),
          .busy_o     (busy[dir])
      );
    end
  end

  logic clear, done, boundary, bus_error, bus_quiet, all_committed;
  logic [2:0] count;
  row_t row;
  logic [$clog2(OutputGranules):0] drained, boundary_at;

  engine #(
      .Comparators(Comparators),
      .Gates(Gates),
      .Terms(Terms),
      .Events(Events),
      .States(States)
  ) u_engine (
      .clk_i,
      .rst_i          (rst_q),
      .request_i      (request),
      .read_data_o    (engine_read_data),
      .period_i       (period_q),
      .time_step_ns_i (time_step_q),
      .button_i       (button && !button_q),
      .trigger_in_i   (trigger_in && !trigger_in_q),
      .stop_i         (stop),
      .ext_i          (ext),
      .outputs_o,
      .wake_ns_o,
      .now_o          (now),
      .clear_o        (clear),
      .recording_o,
      .state_o        (state),
      .triggered_o,
      .done_o         (done),
      .beat_valid_i   (beat_valid),
      .beat_i         (beat),
      .layout_i       (layout),
      .busy_i         (busy),
      .ready_o        (ready),
      .count_o        (count),
      .row_o          (row),
      .boundary_o     (boundary),
      .boundary_at_o  (boundary_at),
      .drained_i      (drained),
      .bus_error_i    (bus_error),
      .bus_quiet_i    (bus_quiet),
      .all_committed_i(all_committed)
  );

  dma u_dma (
      .clk_i,
      .rst_i          (rst_q),
      .request_i      (request),
      .read_data_o    (dma_read_data),
      .clear_i        (clear),
      .state_i        (state),
      .triggered_i    (triggered_o),
      .done_i         (done),
      .count_i        (count),
      .row_i          (row),
      .boundary_i     (boundary),
      .boundary_at_i  (boundary_at),
      .drained_o      (drained),
      .error_o        (bus_error),
      .quiet_o        (bus_quiet),
      .all_committed_o(all_committed),
      .irq_o,
      .axi_req_o      (axi_req),
      .axi_rsp_i      (axi_rsp)
  );
endmodule
