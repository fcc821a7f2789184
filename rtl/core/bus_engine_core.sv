// The part of the BusEngine, the FPGA design that records, that is the same for every protocol. It
// takes each direction's packets from a front end, runs the trigger on them, and writes records to
// the host's memory.
//
//   streams_i, or test_pattern --> engine --> dma --> m_* (AXI4)
//
//   s_* (AXI4-Lite) --> axil_slave --> the registers of identity, link, engine and dma
//
// A front end turns one protocol's signals into packets. Each protocol has a thin top level that
// joins its front end to this module. front_end_pkg describes the signals between the two, and
// board_ports.svh describes the other ports.
module bus_engine_core
  import axi_pkg::*, dma_pkg::*, hw_pkg::*, engine_pkg::*, front_end_pkg::*;
#(
    // How large a trigger can be. Events counts its expressions, which `matcher` evaluates.
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys,  // In each table: 0, or a power of two from 4 to 8192
    parameter int unsigned Inputs = Directions,  // How many of streams_i are used
    // If not 0, the engine is lean, and records into a RAM of this size in place of the DMA.
    parameter int unsigned RamBytes = 0
) (
    output front_end_ctrl_t front_end_ctrl_o,
    input  protocol_t       protocol_i,
    input  stream_t         streams_i[Directions],

    `include "rtl/core/board_ports.svh"
);
  // The board's two buses, as structs.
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

  // The board's other inputs. Each asynchronous pin is synchronised on its own, so inputs that
  // change together may be seen a cycle apart.
  logic rst_q;
  logic [15:0] period_q;  // The period of clk_i, in 1/256 ns
  time_t time_step_q;  // Idle time that a bench skips; zero on a board
  logic testing_q;  // The run records the test pattern in place of the link
  logic button;
  logic button_q;
  logic button_pressed;
  logic trigger_in;
  logic trigger_in_q;
  logic trigger_in_rose;
  logic stop;
  logic [BreakoutInputs-1:0] ext;  // The breakout inputs, whose levels are recorded with each event

  cdc_sync #(
      .Width(3 + BreakoutInputs)
  ) u_pins (
      .clk_i,
      .d_i({button_i, trigger_in_i, stop_i, ext_i}),
      .q_o({button, trigger_in, stop, ext})
  );

  always_ff @(posedge clk_i) begin
    rst_q <= rst_i;
    period_q <= period_i;
    time_step_q <= time_step_ns_i;
    button_q <= button;
    trigger_in_q <= trigger_in;
  end
  assign button_pressed  = button && !button_q && !testing_q;
  assign trigger_in_rose = trigger_in && !trigger_in_q && !testing_q;

  // The front end.
  fine_time_t now;
  logic [Directions-1:0] ready;
  link_lanes_t [Directions-1:0] link_override;
  link_state_t [Directions-1:0] link_state;
  logic [Directions-1:0] busy;
  logic [Directions-1:0] beat_valid;
  beat_t beat[Directions];
  layout_t layout[Directions];
  logic stopping_q;

  assign front_end_ctrl_o = '{rst: rst_q, recording: recording_o, stopping: stopping_q,
                              ready: ready, link_override: link_override, period: period_q,
                              now: now};

  logic pattern_busy;
  logic pattern_valid;
  beat_t pattern_beat;

  test_pattern u_test_pattern (
      .clk_i,
      .enable_i(testing_q && recording_o),
      .ready_i (&ready[Inputs-1:0]),
      .now_ns_i(now.ns),
      .busy_o  (pattern_busy),
      .valid_o (pattern_valid),
      .beat_o  (pattern_beat)
  );

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    assign link_state[dir] = streams_i[dir].link_state;

    // The sideband and `padded` stay the front end's, since the test does not depend on them.
    always_comb begin
      busy[dir] = streams_i[dir].busy;
      beat_valid[dir] = streams_i[dir].valid;
      beat[dir] = streams_i[dir].beat;
      layout[dir] = streams_i[dir].layout;
      if (testing_q && dir < Inputs) begin
        busy[dir] = pattern_busy;
        beat_valid[dir] = pattern_valid;
        beat[dir] = pattern_beat;
        beat[dir].sideband = streams_i[dir].beat.sideband;
        if (dir != 0 && !pattern_beat.last) beat[dir].data = ~pattern_beat.data;
        layout[dir] = '{padded: streams_i[dir].layout.padded, begins: Anchors'(pattern_beat.first),
                        in_packet: {BeatBytes{!pattern_beat.last}}, default: '0};
      end
    end
  end

  // The registers. Every block sees every request, and reads as zero unless it is addressed.
  reg_request_t request;
  logic [31:0] identity_read_data;
  logic [31:0] link_read_data;
  logic [31:0] engine_read_data;
  logic [31:0] dma_read_data;
  logic [31:0] unused_scratch;
  run_state_e state;

  always_ff @(posedge clk_i) begin
    /* verilator lint_off UNUSEDSIGNAL */
    recorder_command_t command;
    /* verilator lint_on UNUSEDSIGNAL */
    command = request.write && 32'(request.address) == RecorderCommandAddress ?
        $bits(command)'(request.data) : '0;
    stopping_q <= recording_o && (stopping_q || (stop && !testing_q) || command.stop);
    if (command.arm && state == RunStateIdle) testing_q <= command.test_pattern;
    if (rst_q) testing_q <= 1'b0;
  end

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
      .protocol_i,
      .pattern_directions_i(2'(Inputs)),
      .scratch_o    (unused_scratch)
  );

  link_registers u_link_registers (
      .clk_i,
      .rst_i      (rst_q),
      .request_i  (request),
      .locked_i   (state != RunStateIdle),
      .read_data_o(link_read_data),
      .state_i    (link_state),
      .lanes_o    (link_override)
  );

  // From the engine to the DMA: the state of the run, and its records. See engine's ports.
  logic clear;
  logic done;
  row_count_t count;
  row_t row;
  logic boundary;
  logic [$clog2(OutputGranules):0] boundary_at;
  // From the DMA to the engine: how far the records have gone.
  logic [$clog2(OutputGranules):0] drained;
  logic bus_error;
  logic bus_quiet;
  logic all_committed;

  engine #(
      .Comparators(Comparators),
      .Gates(Gates),
      .Terms(Terms),
      .Events(Events),
      .States(States),
      .Tables(Tables),
      .Keys(Keys),
      .Inputs(Inputs),
      .Lean(RamBytes != 0)
  ) u_engine (
      .clk_i,
      .rst_i          (rst_q),
      .request_i      (request),
      .read_data_o    (engine_read_data),
      .period_i       (period_q),
      .time_step_ns_i (time_step_q),
      .button_i       (button_pressed),
      .trigger_in_i   (trigger_in_rose),
      .stop_i         (stop && !testing_q),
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

  if (RamBytes == 0) begin : g_dma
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
  end else begin : g_ram
    logic unused;

    assign unused = ^{count, row, boundary, boundary_at, axi_rsp};
    assign {axi_req, bus_error} = '0;
    assign {bus_quiet, all_committed} = '1;

    record_ram #(
        .Bytes(RamBytes)
    ) u_ram (
        .clk_i,
        .rst_i      (rst_q),
        .request_i  (request),
        .read_data_o(dma_read_data),
        .clear_i    (clear),
        .state_i    (state),
        .triggered_i(triggered_o),
        .done_i     (done),
        .valid_i    (count[0]),
        .granule_i  (row[0]),
        .drained_o  (drained),
        .irq_o
    );
  end
endmodule
