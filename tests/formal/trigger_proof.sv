// Whatever the sequencer asks for, a run has at most one trigger record, or one per segment.
module trigger_proof
  import hw_pkg::*, engine_pkg::*;
(
    input  logic                     clk,
    input  logic                     arm,
    input  logic                     recording,
    input  recorder_options_t        options,
    input  position_t                window,
    input  position_t                post_trigger,
    input  logic              [31:0] segments,
    input  logic              [63:0] packet_limit,
    input  logic                     valid,
    input  verdict_t                 verdict,
    input  logic              [12:0] drained,
    input  logic                     copy_ready,
    output logic                     assumed,
    output logic                     holds,
    output logic              [ 1:0] covers
);
  logic copy_valid, offered;
  copy_t copy;
  logic [31:0] triggers, segment, segments_q;
  logic [32:0] written_q, allowed;
  logic started_q = 1'b0;

  admission dut (
      .clk_i(clk), .arm_i(arm), .recording_i(recording), .options_i(options), .window_i(window),
      .post_trigger_i(post_trigger), .segments_i(segments), .packet_limit_i(packet_limit),
      .valid_i(valid), .verdict_i(verdict), .pop_o(), .drained_i(drained),
      .copy_ready_i(copy_ready), .copy_valid_o(copy_valid), .copy_o(copy), .stop_reason_o(),
      .trigger_ns_o(), .triggers_o(triggers), .segment_o(segment), .segment_start_o(),
      .boundary_o(), .recorded_o(), .dropped_o(), .lost_o());

  assign offered = copy_valid && copy.header.trigger;
  assign allowed = segments_q == 0 ? 33'd1 : 33'(segments_q);

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    written_q <= arm ? '0 : written_q + 33'(offered && copy_ready);
    if (arm) segments_q <= segments;
  end

  // Settings are locked during a run, and an end event has a reason.
  assign assumed = (started_q || arm) && !(arm && recording) && (arm || segments == segments_q) &&
      (verdict.what.kind != KindEnd || verdict.what.detail[2:0] != '0);
  assign holds = !started_q || (
      written_q <= allowed &&
      34'(written_q) + offered <= 34'(triggers) &&
      33'(triggers) <= 33'(segment) + dut.triggered_q && 33'(segment) < allowed &&
      (!dut.more_segments_q || 33'(segment) + 1 < allowed) &&
      (!dut.closing_q || dut.finishing_q != StopReasonNone || dut.more_segments_q));
  assign covers = !started_q ? '0 :
      {written_q == 2, written_q == allowed && dut.pop_o && verdict.trigger};
endmodule
