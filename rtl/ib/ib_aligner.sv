// Finds the boundaries between codes in one lane's raw bits, and shifts the bits to them.
//
// The comma, K28.5, has a bit pattern that no other sequence of valid codes contains, so its bit
// offset, from 0 to 9, is that of every code. A lane that is not locked takes the offset of any
// comma at once. A locked lane moves only when two commas in a row have the same new offset,
// because a single bit error can forge one.
//
//   Stage 1   previous_q   Holds a word until the next arrives, since a code may span both.
//   Stage 2   commas_q     Has the offsets at which the word contains a comma.
//   Stage 3   offset_q     Is the offset that applies to the word.
//   Stage 4   word_o       Is the word, shifted.
module ib_aligner
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,  // Clock enable: a word of four symbol times arrives

    input  lane_word_t word_i,
    input  logic       locked_i,  // From this lane's ib_lane_monitor
    output lane_word_t word_o,
    output logic       moved_o    // word_o has another offset than the word before
);
  localparam int unsigned WordBits = 10 * Symbols;
  localparam int unsigned MultiplierBits = 18;
  typedef logic [WordBits+8:0] window_t;  // A word, and the first nine bits of the next

  // Bit n says that a comma starts at offset n. The comma's two disparities are each other's
  // inverse, so comparing the edges between bits finds both at once.
  function automatic code_t comma_offsets(input window_t window);
    localparam code_t CommaEdges = ComCode ^ (ComCode >> 1);
    window_t edges;
    code_t [Symbols-1:0] found;
    edges = window ^ (window >> 1);
    found = '1;
    for (int i = 0; i < 9; i++) found &= WordBits'((CommaEdges[i] ? edges : ~edges) >> i);
    return found[0] | found[1] | found[2] | found[3];
  endfunction

  // From here on, offset n is one-hot at bit 9 - n. Multiplying by such a value is a shift, which
  // the FPGA's multipliers then do in place of LUTs.
  localparam code_t ZeroOffset = 10'h200;

  // The lowest of these offsets, which is the highest bit that is set.
  function automatic code_t earliest_offset(input code_t offsets);
    code_t result;
    result = '0;
    for (int i = 0; i < 10; i++) if (offsets[i]) result = code_t'(1 << i);
    return result;
  endfunction

  function automatic logic [WordBits-1:0] shifted(input window_t window, input code_t offset);
    logic [63:0] product;
    product = '0;
    for (int at = 0; at < $bits(window); at += MultiplierBits) begin
      product |= 64'(MultiplierBits'(window >> at)) * 64'(offset) << at;
    end
    return WordBits'(product >> 9);
  endfunction

  lane_word_t previous_q;
  window_t window2_q;  // The digit in a name is the number of its stage
  logic [Symbols:0] present2_q;
  code_t commas_q;
  window_t window3_q;
  logic [Symbols:0] present3_q;
  code_t offset_q;
  code_t candidate_q;  // The latest commas' offsets, if they await a second comma; otherwise zero
  logic moves_q;  // offset_q has just changed

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic moves;
      assert (rst_i || ($onehot(offset_q) && (offset_q & candidate_q) == '0));

      moved_o <= moves_q;
      word_o.codes <= shifted(window3_q, offset_q);
      // A code that spans two groups of ten raw bits needs a signal in both.
      word_o.present <= present3_q[Symbols-1:0] &
          ((offset_q & ZeroOffset) != '0 ? '1 : present3_q[Symbols:1]);

      moves = 1'b0;
      if (commas_q != '0) begin
        code_t commas;
        logic  agrees;
        for (int i = 0; i < 10; i++) commas[9-i] = commas_q[i];
        agrees = (commas & offset_q) != '0;
        moves  = !agrees && (!locked_i || (commas & candidate_q) != '0);
        candidate_q <= moves || agrees ? '0 : commas;
        if (moves) offset_q <= earliest_offset(commas);
      end
      moves_q <= moves;
      window3_q <= window2_q;
      present3_q <= present2_q;

      window2_q <= {word_i.codes[0][8:0], previous_q.codes};
      present2_q <= {word_i.present[0], previous_q.present};
      commas_q <= comma_offsets({word_i.codes[0][8:0], previous_q.codes});
      previous_q <= word_i;
    end
    if (rst_i) begin
      offset_q <= ZeroOffset;
      candidate_q <= '0;
    end
  end
endmodule
