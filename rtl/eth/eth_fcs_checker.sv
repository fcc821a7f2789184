// Checks each frame's FCS and takes it off, and flags runts.
//
//   Cycle 1   masked_q   The beat, with zeros after the frame's end.
//   Cycle 2   summed_q   The CRC register includes it.
//   Then      held_q     It waits for the next beat, which may show that its own end is the FCS.
//   Then      beat_o
//
// If the last beat has fewer than four bytes, the held one becomes the last. If that is left with
// 14 or 15 bytes, the matcher needs it twice, and the second time is in place of the beat that is
// gone.
module eth_fcs_checker
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic        valid_i,
    input frame_beat_t beat_i,

    output logic        valid_o,
    output frame_beat_t beat_o,  // The bytes after the end of a frame are undefined
    output logic        busy_o
);
  logic masked_valid_q;
  frame_beat_t masked_q;
  logic summed_valid_q;
  frame_beat_t summed_q;
  logic fcs_good;
  logic held_valid_q;
  frame_beat_t held_q;

  assign busy_o = masked_valid_q || summed_valid_q || held_valid_q || valid_o;

  crc_step #(
      .Width(8 * FcsBytes),
      .Polynomial(FcsPolynomial)
  ) u_fcs (
      .clk_i,
      .valid_i(masked_valid_q),
      .first_i(masked_q.first),
      .data_i (masked_q.data),
      .count_i(masked_q.length[3:0]),
      .good_o (fcs_good)
  );

  task automatic end_frame();
    length_t length;
    errors_t errors;
    length = summed_q.length - length_t'(FcsBytes);
    errors = summed_q.errors;
    // So far only a frame that was cut for its length has this error. Its FCS was not seen.
    if (!fcs_good && !errors[ErrorLength]) errors |= error_bit(ErrorVcrc);
    if (32'(summed_q.length) < ShortestFrame + FcsBytes) errors |= error_bit(ErrorLength);
    held_q.length <= length;
    held_q.errors <= errors;

    if (32'(summed_q.length) < ShortestRecorded + FcsBytes) begin
      if (!summed_q.first) valid_o <= 1'b0;
      held_q.first  <= 1'b1;
      held_q.kind   <= KindLineError;
      held_q.index  <= '0;
      held_q.length <= '0;
      held_q.errors <= summed_q.errors | error_bit(ErrorDelimiter);
    end else if (32'(length[3:0]) >= GranuleBytes - PadBytes) begin
      beat_o.preview <= 1'b1;
      held_q.data <= held_q.data;
    end else if (32'(length[3:0]) >= GranuleBytes - FcsBytes) begin
      beat_o.last   <= 1'b1;
      beat_o.length <= length;
      beat_o.errors <= errors;
      held_valid_q  <= 1'b0;
    end
  endtask

  always_ff @(posedge clk_i) begin
    valid_o <= held_valid_q && (held_q.last || summed_valid_q);
    if (held_valid_q) beat_o <= held_q;
    if (held_q.last) held_valid_q <= 1'b0;
    if (summed_valid_q) begin
      held_q <= summed_q;
      held_valid_q <= 1'b1;
      if (summed_q.last && summed_q.kind == KindDataPacket) end_frame();
    end

    summed_valid_q <= masked_valid_q;
    if (masked_valid_q) summed_q <= masked_q;
    masked_valid_q <= valid_i;
    if (valid_i) begin
      masked_q <= beat_i;
      if (beat_i.last) masked_q.data <= first_bytes(beat_i.data, beat_i.length[3:0]);
    end
    if (rst_i) {masked_valid_q, summed_valid_q, held_valid_q, valid_o} <= '0;

    // A beat is an event's first exactly if no beat of that event is held.
    assert (rst_i || !summed_valid_q || summed_q.first == (!held_valid_q || held_q.last));
  end
endmodule
