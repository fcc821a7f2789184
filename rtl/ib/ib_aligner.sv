// Finds code boundaries in one lane's raw bits, from K28.5 at either disparity.
//
// A lane that is locked moves only when two commas in a row agree on another offset, since a bit
// error can forge one.
module ib_aligner
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input  lane_word_t word_i,
    input  logic       locked_i,
    output lane_word_t word_o,
    output logic       moved_o
);
  localparam int unsigned WordBits = 10 * Symbols;
  localparam int unsigned MultiplierBits = 18;
  typedef logic [WordBits+8:0] window_t;

  // One bit for each offset at which a comma starts. Looking at edges, not levels, finds both
  // disparities at once.
  function automatic code_t comma_offsets(input window_t window);
    localparam code_t CommaEdges = ComCode ^ (ComCode >> 1);
    window_t edges;
    code_t [Symbols-1:0] found;
    edges = window ^ (window >> 1);
    found = '1;
    for (int i = 0; i < 9; i++) found &= WordBits'((CommaEdges[i] ? edges : ~edges) >> i);
    return found[0] | found[1] | found[2] | found[3];
  endfunction

  // From here on, offset n is bit 9 - n. Multiplying by it shifts, and costs next to no LUTs.
  localparam code_t NoOffset = 10'h200;

  function automatic code_t first_of(input code_t offsets);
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
  window_t searched_q, window_q;
  logic [Symbols:0] searched_present_q, present_q;
  logic moves_q;
  code_t commas_q, doubt_q, offset_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic moves;
      moved_o <= moves_q;
      word_o.codes <= shifted(window_q, offset_q);
      word_o.present <= present_q[Symbols-1:0] &
          ((offset_q & NoOffset) != '0 ? '1 : present_q[Symbols:1]);

      moves = 1'b0;
      if (commas_q != '0) begin
        code_t commas;
        logic  agrees;
        for (int i = 0; i < 10; i++) commas[9-i] = commas_q[i];
        agrees = (commas & offset_q) != '0;
        moves  = !agrees && (!locked_i || (commas & doubt_q) != '0);
        doubt_q <= moves || agrees ? '0 : commas;
        if (moves) offset_q <= first_of(commas);
      end
      moves_q <= moves;
      window_q <= searched_q;
      present_q <= searched_present_q;

      searched_q <= {word_i.codes[0][8:0], previous_q.codes};
      searched_present_q <= {word_i.present[0], previous_q.present};
      commas_q <= comma_offsets({word_i.codes[0][8:0], previous_q.codes});
      previous_q <= word_i;
    end
    if (rst_i) begin
      offset_q <= NoOffset;
      doubt_q  <= '0;
    end
  end
endmodule
