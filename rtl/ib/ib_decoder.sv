// Says what the codes of one lane's word mean, and checks their disparity, in two steps. After a
// gap or a restart, the first code that shows the running disparity sets it. Many do not, such as
// those of a training sequence's body.
module ib_decoder
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic step_i,

    input  lane_word_t word_i,
    input  logic       restart_i,  // word_i does not follow the last word
    input  logic       shown_i,    // A step later. Otherwise no symbol is present
    output symbols_t   symbols_o,
    output logic       bad_word_o  // Shown or not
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
  each_symbol_t bad_q;
  logic restart_q, positive_q, known_q;

  assign bad_word_o = bad_q != '0;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic positive, known;
      each_symbol_t bad;
      positive = positive_q;
      known = known_q && !restart_q;
      for (int i = 0; i < Symbols; i++) begin
        symbol_t symbol;
        symbol = '0;
        symbol.present = word_q.present[i] && shown_i;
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
