// The 8b/10b decoder of one lane: says what each code means, and checks the running disparity.
// It does not give the bytes; ib_byte_decoder does that much later.
//
//   Stage 1   facts       Has each code's entry from a table in ROM.
//   Stage 2   symbols_o   Adds the disparity, which runs through the word's four codes.
//
// After a gap in the signal or a restart, the running disparity is unknown, and is not checked.
// The first code that is not neutral sets it. A training sequence's body has only neutral ones.
module ib_decoder
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic step_i,  // Clock enable: a word of four symbol times arrives

    input  lane_word_t word_i,
    input  logic       restart_i,  // word_i does not follow the word before
    input  logic       link_up_i,  // A step after word_i. If low, no symbol is present
    output symbols_t   symbols_o,
    output logic       bad_word_o  // symbols_o has an error, whether the link is up or not
);
  /* verilator lint_off UNUSEDSIGNAL */
  code_facts_t [Symbols-1:0] facts;
  /* verilator lint_on UNUSEDSIGNAL */

  rom #(
      .Width   ($bits(code_facts_t)),
      .Ports   (Symbols),
      .Contents(CodeFacts)
  ) u_facts (
      .clk_i,
      .read_i   (step_i),
      .address_i(word_i.codes),
      .data_o   (facts)
  );

  lane_word_t word_q;
  logic restart_q;
  logic positive_q;  // The running disparity
  logic known_q;  // positive_q is valid
  symbol_mask_t bad_q;  // The symbols of symbols_o that have an error

  assign bad_word_o = bad_q != '0;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic positive, known;
      symbol_mask_t bad;
      positive = positive_q;
      known = known_q && !restart_q;
      for (int i = 0; i < Symbols; i++) begin
        symbol_t symbol;
        symbol = '0;
        symbol.present = word_q.present[i] && link_up_i;
        symbol.code = word_q.codes[i];
        symbol.code_error = facts[i].is_bad;
        symbol.disparity_error = known && !facts[i].is_bad && !facts[i].legal_at[positive];
        if (symbol.present) symbol.means = facts[i].means;
        symbols_o[i] <= symbol;

        bad[i] = word_q.present[i] && (symbol.code_error || symbol.disparity_error);
        positive = facts[i].to_positive || (positive && !facts[i].to_negative);
        known = word_q.present[i] && (known || facts[i].to_positive || facts[i].to_negative);
      end
      positive_q <= positive;
      known_q <= known;
      bad_q <= bad;
      word_q <= word_i;
      restart_q <= restart_i;
    end
  end
endmodule
