// Moves records into a ring of scattered pages over AXI4, and raises the interrupt.
// It is always ready for responses. All bursts are INCR of 64-byte beats; reads are one beat.
module dma
  import axi_pkg::*, hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  reg_request_t        request_i,
    output logic         [31:0] read_data_o,

    input  logic                                  clear_i,
    input  run_state_e                            state_i,
    input  logic                                  triggered_i,
    input  logic                                  done_i,
    input  logic       [                     2:0] count_i,
    input  row_t                                  row_i,
    input  logic                                  boundary_i,
    input  logic       [$clog2(OutputGranules):0] boundary_at_i,
    output logic       [$clog2(OutputGranules):0] drained_o,
    output logic                                  error_o,
    output logic                                  quiet_o,
    output logic                                  all_committed_o,
    output logic                                  irq_o,

    output axi_req_t axi_req_o,
    input  axi_rsp_t axi_rsp_i
);
  logic enable, write_failed, read_failed, page_valid, page_pop, walker_quiet, writer_quiet;
  logic at_boundary, crosses;
  logic [51:0] page;
  logic [63:0] committed_bytes;
  logic [31:0] data_bytes, data_cycles;
  interrupts_t pending, acknowledge, irq_enable;
  position_t committed, closed_start, open_start, trigger, record;
  logic [31:0] closed_segments;
  logic has_trigger;
  // Their low bits are below the alignment.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [63:0] first_descriptor, limit_bytes;
  logic [31:0] segment_stride;
  /* verilator lint_on UNUSEDSIGNAL */

  assign enable = state_i inside {RunStateRecording, RunStateDraining} && !error_o;
  assign write_failed = axi_rsp_i.b_valid && axi_rsp_i.b_resp != AxiOkay;
  assign read_failed = axi_rsp_i.r_valid && axi_rsp_i.r_resp != AxiOkay;
  assign {axi_req_o.aw.size, axi_req_o.ar.size} = {2{AxiSize64Bytes}};
  assign {axi_req_o.aw.burst, axi_req_o.ar.burst} = {2{AxiBurstIncr}};
  assign axi_req_o.ar.len = '0;
  assign {axi_req_o.b_ready, axi_req_o.r_ready} = '1;
  assign crosses = at_boundary && walker_quiet && enable;
  assign quiet_o = walker_quiet && writer_quiet;
  assign committed_bytes = 64'(committed) * GranuleBytes;

  always_ff @(posedge clk_i) error_o <= !clear_i && (error_o || write_failed || read_failed);

  dma_registers u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i          (state_i != RunStateIdle),
      .read_data_o,
      .first_descriptor_o(first_descriptor),
      .segment_stride_o  (segment_stride),
      .limit_o           (limit_bytes),
      .committed_i       (committed_bytes),
      .pending_i         (pending),
      .pending_clear_o   (acknowledge),
      .enable_o          (irq_enable),
      .data_bytes_o      (data_bytes),
      .data_cycles_o     (data_cycles),
      .closed_segments_i (closed_segments),
      .closed_start_i    (64'(closed_start) * GranuleBytes),
      .open_start_i      (64'(open_start) * GranuleBytes),
      .open_trigger_i    (has_trigger ? 64'(trigger) * GranuleBytes : '1),
      .recent_record_i   (64'(record) * GranuleBytes)
  );

  landmarks u_landmarks (
      .clk_i,
      .clear_i,
      .count_i,
      .row_i,
      .committed_i      (committed),
      .closed_segments_o(closed_segments),
      .closed_start_o   (closed_start),
      .open_start_o     (open_start),
      .has_trigger_o    (has_trigger),
      .trigger_o        (trigger),
      .record_o         (record)
  );

  // Once all is written, a descriptor that nothing needs must not keep the run open.
  page_walker u_walker (
      .clk_i,
      .clear_i,
      .enable_i          (enable && !at_boundary &&
                          !(state_i == RunStateDraining && all_committed_o)),
      .first_descriptor_i(first_descriptor[63:6]),
      .segment_stride_i  (segment_stride[31:6]),
      .next_segment_i    (crosses),
      .arvalid_o(axi_req_o.ar_valid),
      .arready_i(axi_rsp_i.ar_ready),
      .araddr_o(axi_req_o.ar.addr),
      .rvalid_i(axi_rsp_i.r_valid),
      .rdata_i(axi_rsp_i.r_data),
      .rerror_i          (read_failed),
      .valid_o           (page_valid),
      .page_o            (page),
      .pop_i             (page_pop),
      .quiet_o           (walker_quiet)
  );

  burst_writer u_writer (
      .clk_i,
      .clear_i,
      .enable_i    (enable),
      .count_i,
      .row_i,
      .drained_o,
      .boundary_i,
      .boundary_at_i,
      .at_boundary_o(at_boundary),
      .crossed_i   (crosses),
      .page_valid_i(page_valid),
      .page_i      (page),
      .page_pop_o  (page_pop),
      .awvalid_o(axi_req_o.aw_valid),
      .awready_i(axi_rsp_i.aw_ready),
      .awaddr_o(axi_req_o.aw.addr),
      .awlen_o(axi_req_o.aw.len),
      .wvalid_o(axi_req_o.w_valid),
      .wready_i(axi_rsp_i.w_ready),
      .wdata_o(axi_req_o.w.data),
      .wstrb_o(axi_req_o.w.strb),
      .wlast_o(axi_req_o.w.last),
      .bvalid_i(axi_rsp_i.b_valid),
      .bfailed_i   (write_failed || error_o),
      .limit_i     (limit_bytes[63:$clog2(GranuleBytes)]),
      .committed_o (committed),
      .all_committed_o,
      .quiet_o     (writer_quiet)
  );

  interrupt_control u_interrupt (
      .clk_i,
      .clear_i,
      .committed_bytes_i(committed_bytes[31:0]),
      .triggered_i,
      .done_i,
      .data_bytes_i     (data_bytes),
      .data_cycles_i    (data_cycles),
      .enable_i         (irq_enable),
      .acknowledge_i    (acknowledge),
      .pending_o        (pending),
      .irq_o
  );
endmodule
