// Turns words into events for the engine. A frame's beats start at its first byte, and still have
// the FCS. Changes of the link and errors between frames go out in steps that have no beat.
//
//   Cycle 1   word_q   The latest word, whose time eth_word_timer gives in this cycle.
//   Cycle 2   beat_o   Sixteen bytes that start in base_q, the word before, and go on in word_q.
//
// Each frame is followed by a gap and a preamble, so two frames never need a beat in the same step.
module eth_framer
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,  // Not recording. A frame that is under way when it falls is left out

    input link_state_t  state_i,
    input logic         step_i,
    input logic         is_markers_i,
    input framed_word_t word_i,
    input time_t        time_ns_i,  // A cycle after its word

    output logic        valid_o,
    output frame_beat_t beat_o,  // The bytes after the end of a frame are undefined
    output logic        busy_o
);
  localparam int unsigned LastIndex = MaxPacketBytes / GranuleBytes;
  localparam int unsigned StateBytes = 4;

  logic step_q;
  framed_word_t word_q;
  /* verilator lint_off UNUSEDSIGNAL */
  framed_word_t base_q;  // Its line errors and its cut were dealt with while it was word_q
  /* verilator lint_on UNUSEDSIGNAL */
  time_t base_ns_q;  // If a frame begins in base_q

  logic in_frame_q;  // The beat before was not its frame's last
  logic [1:0] first_quad_q;
  errors_t line_errors_q;  // They wait for a free step
  logic reported_q;  // This run has had a link state
  link_state_t reported_state_q;

  assign busy_o = (step_q && word_q.begins) || base_q.begins || in_frame_q || valid_o;

  task automatic send_frame_beat();
    logic [1:0] quad;
    logic last;
    logic [3:0] count;
    errors_t errors;
    beat_index_t index;
    quad = base_q.begins ? base_q.first_quad : first_quad_q;
    index = base_q.begins ? '0 : beat_o.index + 1'b1;
    errors = base_q.errors | (base_q.begins ? '0 : beat_o.errors);

    // The count is modulo 16, so it is right whichever of the two words has the end.
    last = 1'b1;
    if (base_q.ends) begin
      count = base_q.end_byte - {quad, 2'b0};
    end else if (word_q.cuts_frame) begin
      count = 4'd15 - {quad, 2'b0};
      errors |= error_bit(ErrorDelimiter);
    end else begin
      last  = word_q.ends && word_q.end_byte[3:2] < quad;
      count = word_q.end_byte - {quad, 2'b0};
      if (last) errors |= word_q.errors;
    end
    if (32'(index) == LastIndex && (!last || 32'(count) > FcsBytes)) begin
      last  = 1'b1;
      count = 4'(FcsBytes);
      errors |= error_bit(ErrorLength);
    end

    in_frame_q <= !last;
    first_quad_q <= quad;
    beat_o.first <= base_q.begins;
    beat_o.last <= last;
    beat_o.kind <= KindDataPacket;
    beat_o.index <= index;
    beat_o.length <= last ? {index, count} : {index + 1'b1, 4'b0};
    beat_o.errors <= errors;
    beat_o.data <= granule_t'({word_q.data, base_q.data} >> {quad, 5'b0});
    if (base_q.begins) beat_o.time_ns <= base_ns_q;
  endtask

  task automatic send_event(input kind_e kind, input length_t length, input errors_t errors);
    {beat_o.first, beat_o.last} <= '1;
    beat_o.kind <= kind;
    beat_o.index <= '0;
    beat_o.length <= length;
    beat_o.errors <= errors;
    beat_o.data[8*StateBytes-1:0] <= (8 * StateBytes)'(state_i);
    beat_o.time_ns <= time_ns_i;
  endtask

  always_ff @(posedge clk_i) begin
    step_q <= step_i && !is_markers_i;
    if (step_i && !is_markers_i) word_q <= word_i;

    valid_o <= 1'b0;
    {beat_o.preview, beat_o.discard, beat_o.carried} <= '0;
    if (step_q) begin
      base_q <= word_q;
      if (word_q.begins) base_ns_q <= time_ns_i;
      line_errors_q <= line_errors_q | word_q.line_errors;
      valid_o <= 1'b1;
      if (base_q.begins || in_frame_q) begin
        send_frame_beat();
      end else if (!reported_q || reported_state_q != state_i) begin
        send_event(KindLinkState, length_t'(StateBytes), '0);
        reported_q <= 1'b1;
        reported_state_q <= state_i;
      end else if (line_errors_q != '0) begin
        send_event(KindLineError, '0, line_errors_q);
        line_errors_q <= word_q.line_errors;
      end else begin
        valid_o <= 1'b0;
      end
    end
    if (rst_i) {step_q, base_q.begins, in_frame_q, line_errors_q, reported_q, valid_o} <= '0;

    assert (rst_i || !(base_q.begins && in_frame_q));
  end
endmodule
