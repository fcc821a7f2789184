// Writes the engine's records to a ring of scattered pages in host memory, over AXI4.
//
//   page_walker        reads the ring's page table, and offers its pages in order
//   burst_writer       buffers the records, and writes them to those pages
//   landmarks          tells the host where records start in what has been written
//   interrupt_control  tells the host when to look
//
// After an error response, nothing more is started or counted as committed until the next run.
module dma
  import axi_pkg::*, dma_pkg::*, hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  reg_request_t        request_i,
    output logic         [31:0] read_data_o,

    // From the engine's run control
    input logic       clear_i,      // Before a run, and in reset
    input run_state_e state_i,
    input logic       triggered_i,
    input logic       done_i,       // The run has just ended

    // Records come in rows. The engine compares its own position with drained_o, and so never
    // sends more than the buffer holds.
    input  row_count_t                      count_i,        // The granules in row_i, perhaps 0
    input  row_t                            row_i,
    input  logic                            boundary_i,     // A segment ends at boundary_at_i
    input  logic [$clog2(OutputGranules):0] boundary_at_i,
    output logic [$clog2(OutputGranules):0] drained_o,      // Granules that have left the buffer

    output logic error_o,          // A read or a write of this run has failed
    output logic quiet_o,          // No read or write is outstanding
    output logic all_committed_o,  // Every record so far is in memory, unless error_o is high
    output logic irq_o,

    output axi_req_t axi_req_o,
    input  axi_rsp_t axi_rsp_i
);
  logic enable;  // Reads and writes may start
  logic write_failed;  // This cycle's response is an error
  logic read_failed;
  logic walker_quiet;
  logic writer_quiet;
  logic at_boundary;  // The writer has issued all of a segment
  logic next_segment;  // Walker and writer both go on to the next one

  // The page that the writer fills.
  logic page_valid;
  logic [51:0] page;
  logic page_pop;

  // To and from the registers, which spec/engine.toml describes.
  position_t committed;
  logic [63:0] committed_bytes;
  interrupts_t pending;
  interrupts_t acknowledge;
  interrupts_t irq_enable;
  logic [31:0] data_bytes;
  logic [31:0] data_cycles;
  logic [31:0] closed_segments;
  position_t closed_start;
  position_t open_start;
  logic has_trigger;
  position_t trigger;
  position_t record;
  logic [11:0] unused_ram_page;
  // These three are aligned, so their low bits are not used.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [63:0] first_descriptor;
  logic [31:0] segment_stride;
  logic [63:0] limit_bytes;
  /* verilator lint_on UNUSEDSIGNAL */

  assign {axi_req_o.b_ready, axi_req_o.r_ready} = '1;
  assign enable = state_i inside {RunStateRecording, RunStateDraining} && !error_o;
  assign write_failed = axi_rsp_i.b_valid && axi_rsp_i.b_resp != AxiOkay;
  assign read_failed = axi_rsp_i.r_valid && axi_rsp_i.r_resp != AxiOkay;
  assign next_segment = at_boundary && walker_quiet && enable;
  assign quiet_o = walker_quiet && writer_quiet;
  assign committed_bytes = 64'(committed) * GranuleBytes;

  always_ff @(posedge clk_i) begin
    assert (clear_i || 32'(count_i) <= Banks);
    // Once the engine is idle, the host may free the ring.
    assert (clear_i || state_i != RunStateIdle || quiet_o);
    error_o <= !clear_i && (error_o || write_failed || read_failed);
  end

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
      .recent_record_i   (64'(record) * GranuleBytes),
      .ram_bytes_i       ('0),
      .ram_page_o        (unused_ram_page)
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

  // Once all records are in memory, reading further descriptors would only delay the run's end.
  page_walker u_walker (
      .clk_i,
      .clear_i,
      .enable_i          (enable && !at_boundary &&
                          !(state_i == RunStateDraining && all_committed_o)),
      .first_descriptor_i(first_descriptor[63:6]),
      .segment_stride_i  (segment_stride[31:6]),
      .next_segment_i    (next_segment),
      .ar_valid_o        (axi_req_o.ar_valid),
      .ar_ready_i        (axi_rsp_i.ar_ready),
      .ar_o              (axi_req_o.ar),
      .r_valid_i         (axi_rsp_i.r_valid),
      .r_data_i          (axi_rsp_i.r_data),
      .r_error_i         (read_failed),
      .valid_o           (page_valid),
      .page_o            (page),
      .pop_i             (page_pop),
      .quiet_o           (walker_quiet)
  );

  burst_writer u_writer (
      .clk_i,
      .clear_i,
      .enable_i      (enable),
      .count_i,
      .row_i,
      .drained_o,
      .boundary_i,
      .boundary_at_i,
      .at_boundary_o (at_boundary),
      .next_segment_i(next_segment),
      .page_valid_i  (page_valid),
      .page_i        (page),
      .page_pop_o    (page_pop),
      .aw_valid_o    (axi_req_o.aw_valid),
      .aw_ready_i    (axi_rsp_i.aw_ready),
      .aw_o          (axi_req_o.aw),
      .w_valid_o     (axi_req_o.w_valid),
      .w_ready_i     (axi_rsp_i.w_ready),
      .w_o           (axi_req_o.w),
      .b_valid_i     (axi_rsp_i.b_valid),
      .b_error_i     (write_failed || error_o),
      .limit_i       (limit_bytes[63:$clog2(GranuleBytes)]),
      .committed_o   (committed),
      .all_committed_o,
      .quiet_o       (writer_quiet)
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
