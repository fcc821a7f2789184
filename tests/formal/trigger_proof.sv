// Whatever the sequencer asks for, a run has at most one trigger record, or one per segment.
module trigger_proof
  import hw_pkg::*, engine_pkg::*;
(
    input  logic              clk,
    input  logic              arm,
    input  logic              recording,
    input  mode_e             mode,
    input  window_t           window,
    input  window_t           post_trigger,
    input  logic       [31:0] segments,
    input  logic       [63:0] packet_limit,
    input  logic              valid,
    input  candidate_t        candidate,
    input  fill_t             drained,
    input  logic              ready,
    output logic              assumed,
    output logic              holds,
    output logic       [ 1:0] covers
);
  decision_t decision;
  logic [31:0] segments_q;
  logic [33:0] written_q, allowed, left;
  logic started_q = 1'b0;

  admission dut (
      .clk_i(clk), .arm_i(arm), .recording_i(recording), .mode_i(mode), .window_i(window),
      .post_trigger_i(post_trigger), .segments_i(segments), .packet_limit_i(packet_limit),
      .valid_i(valid), .candidate_i(candidate), .pop_o(), .drained_i(drained), .ready_i(ready),
      .decision_o(decision), .candidate_o());

  assign allowed = segments_q == 0 ? 34'd1 : 34'(segments_q);
  assign left = dut.segments_left_q == 0 ? 34'd1 : 34'(dut.segments_left_q);

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    written_q <= arm ? '0 : written_q + 34'(decision.fires && ready);
    if (arm) segments_q <= segments;
  end

  // Settings are locked during a run, and an end event has a reason.
  assign assumed = (started_q || arm) && !(arm && recording) && (arm || segments == segments_q) &&
      (!candidate.ends || candidate.verdict.what.detail[2:0] != '0);
  assign holds = !started_q || (
      written_q <= allowed &&
      written_q + decision.fires + left <= allowed + dut.triggered_q && left <= allowed &&
      (!dut.more_segments_q || left > 1) &&
      (!dut.closing_q || dut.finishing_q != StopReasonNone || dut.more_segments_q));
  assign covers = !started_q ? '0 :
      {written_q == 2, written_q == allowed && dut.pop_o && candidate.verdict.trigger};
endmodule
