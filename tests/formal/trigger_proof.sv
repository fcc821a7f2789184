// Whatever the sequencer asks for, a run has at most one trigger record for each segment.
module trigger_proof
  import hw_pkg::*, engine_pkg::*;
(
    input  logic            clk,
    input  logic            clear,
    input  logic            flush,
    input  mode_e           mode,
    input  window_t         window,
    input  window_t         post_trigger,
    input  logic [31:0]     segments,
    input  logic [63:0]     packet_limit,
    input  output_pointer_t drained,
    input  logic            valid,
    input  candidate_t      candidate,
    input  event_t          evt,
    input  logic            advance,
    output logic            assumed,
    output logic            holds,
    output logic [1:0]      covers
);
  decision_t decision;
  logic started_q = 1'b0;
  logic [31:0] segments_q;  // The setting at the start of the run
  logic [33:0] written_q;   // Trigger records in this run
  logic [33:0] allowed;
  logic [33:0] left;        // Segments, including the open one

  admission dut (
      .clk_i         (clk), .clear_i(clear), .flush_i(flush), .mode_i(mode), .window_i(window),
      .post_trigger_i(post_trigger), .segments_i(segments), .packet_limit_i(packet_limit),
      .drained_i     (drained), .valid_i(valid), .candidate_i(candidate), .event_i(evt), .pop_o(),
      .advance_i     (advance), .decision_o(decision), .candidate_o(), .event_o());

  assign allowed = segments_q == 0 ? 34'd1 : 34'(segments_q);
  assign left = dut.segments_left_q == 0 ? 34'd1 : 34'(dut.segments_left_q);

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    written_q <= clear ? '0 : written_q + 34'(decision.trigger && advance);
    if (clear) segments_q <= segments;
  end

  // Settings are locked during a run, and an end event has a reason.
  assign assumed = (started_q || clear) && (flush || !clear) && (clear || segments == segments_q) &&
      (!candidate.is_end || evt.detail[2:0] != '0);
  // The first line is the property. The others make it inductive.
  assign holds = !started_q || (
      written_q <= allowed &&
      written_q + decision.trigger + left <= allowed + dut.segment_triggered_q && left <= allowed &&
      (!dut.more_segments_q || left > 1) &&
      (dut.state_q != SegmentClosing || dut.stop_reason_q != StopReasonNone ||
       dut.more_segments_q));
  assign covers = !started_q ? '0 :
      {written_q == 2, written_q == allowed && dut.pop_o && candidate.verdict.trigger};
endmodule
