// Decides when one lane is locked, and learns its polarity and number from training sequences.
//
// A mark is the comma of a skip set or of a training sequence. The lane locks on one, and its
// symbols are present from there on. It unlocks when the signal goes, when the aligner moves, or
// when words with bad codes far outnumber good ones.
module ib_lane_monitor
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input lane_word_t word_i,
    input logic       moved_i,
    input logic       bad_word_i,
    input logic       force_polarity_i,
    input logic       forced_inverted_i,

    output lane_word_t   word_o,
    output each_symbol_t marks_o,
    output logic         signal_o,
    output logic         locked_o,
    output logic         fresh_o,       // It locked in this word
    output logic         inverted_o,
    output logic         says_first_o,  // Training in this word names it lane 0
    output logic         says_last_o
);
  typedef struct packed {
    each_symbol_t marks;
    logic upright;
    logic inverted;
    logic says_first;
    logic says_last;
  } sighting_t;

  // Holds at both disparities, and so at both polarities, for the codes that it is used on.
  function automatic logic either(input code_t code, input code_t wanted);
    return code == wanted || code == ~wanted;
  endfunction

  function automatic sighting_t look(input code_t [2*Symbols-1:0] codes);
    sighting_t result;
    logic steady, upright, inverted;
    result = '0;
    for (int i = 0; i < Symbols; i++) begin
      if (either(codes[i], ComCode)) begin
        steady = codes[i+2] == codes[i+3] && codes[i+2] == codes[i+4];
        upright = steady && (codes[i+2] == Ts1IdCode || codes[i+2] == Ts2IdCode);
        inverted = steady && (codes[i+2] == ~Ts1IdCode || codes[i+2] == ~Ts2IdCode);
        result.marks[i] = upright || inverted || either(codes[i+1], SkpCode);
        result.upright |= upright;
        result.inverted |= inverted;
        result.says_first |= (upright || inverted) && either(codes[i+1], FirstLaneNumberCode);
        result.says_last |= (upright || inverted) && either(codes[i+1], LastLaneNumberCode);
      end
    end
    return result;
  endfunction

  lane_word_t next_q, word_q;
  sighting_t seen_q;
  logic next_moved_q, moved_q, trained_inverted_q;
  logic [4:0] score_q;

  assign inverted_o = force_polarity_i ? forced_inverted_i : trained_inverted_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      sighting_t seen;
      each_symbol_t present;
      logic stays, locked, trained_inverted, invert;

      seen = seen_q;
      seen.marks &= word_q.present;
      stays = locked_o && !moved_q && score_q != '1;
      locked = stays;
      present = {Symbols{locked}};
      if (!locked || word_q.present != '1) begin
        for (int i = 0; i < Symbols; i++) begin
          locked = (locked || seen.marks[i]) && word_q.present[i];
          present[i] = locked;
        end
      end
      // A new signal may be another cable.
      trained_inverted = seen.inverted ||
          (trained_inverted_q && !seen.upright && (signal_o || word_q.present == '0));

      invert = force_polarity_i ? forced_inverted_i : trained_inverted;
      word_o.codes <= invert ? ~word_q.codes : word_q.codes;
      word_o.present <= present;
      marks_o <= seen.marks;
      signal_o <= word_q.present != '0;
      locked_o <= locked;
      fresh_o <= locked && !(stays && present == '1);
      says_first_o <= seen.says_first;
      says_last_o <= seen.says_last;
      trained_inverted_q <= trained_inverted;
      if (!stays) score_q <= '0;
      else if (bad_word_i || score_q != '0) score_q <= score_q + (bad_word_i ? 5'd1 : -5'd1);

      seen_q <= look({word_i.codes, next_q.codes});
      word_q <= next_q;
      next_q <= word_i;
      moved_q <= next_moved_q;
      next_moved_q <= moved_i;
    end
    if (rst_i) begin
      locked_o <= 1'b0;
      says_first_o <= 1'b0;
      says_last_o <= 1'b0;
      {next_q, word_q, seen_q} <= '0;
      trained_inverted_q <= 1'b0;
    end
  end
endmodule
