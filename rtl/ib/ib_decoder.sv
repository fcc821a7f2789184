// 8b/10b decoder for a word of one lane. After a gap or a restart, the first code that shows the
// running disparity sets it. Many do not, such as those of a training sequence's body.
//
// Masks stand for choices here, because a simulator's host mispredicts branches on random data.
module ib_decoder
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic step_i,

    input  lane_word_t word_i,
    input  logic       restart_i,  // word_i does not follow the last word
    output symbols_t   symbols_o,
    output logic       bad_word_o
);
  logic positive_q, known_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic positive, known, bad;
      positive = positive_q;
      known = known_q && !restart_i;
      bad = 1'b0;
      for (int i = 0; i < Symbols; i++) begin
        code_t code;
        /* verilator lint_off UNUSEDSIGNAL */
        sub_block_t six, four;  // Each uses only some of the fields
        /* verilator lint_on UNUSEDSIGNAL */
        logic [3:0] flipped;
        logic [1:0] legal_at;
        logic seven, run_of_five, control;
        symbol_t symbol;

        code = word_i.codes[i];
        six = Sixes[code[5:0]];
        four = Fours[code[9:6]];
        legal_at = six.legal_at & (({2{six.to_positive}} & {2{four.legal_at[1]}}) |
            ({2{six.to_negative}} & {2{four.legal_at[0]}}) |
            ({2{!six.to_positive && !six.to_negative}} & four.legal_at));
        // Data uses the alternate seven only where the primary would make five equal bits.
        seven = four.value[2:0] == 3'd7;
        run_of_five = code[4] == code[7] && code[5] == code[7];
        control = six.control || (seven && four.control && six.has_control_seven);
        legal_at &= {2{!seven || four.control == (run_of_five || control)}};
        // K28 at positive disparity is the complement of the whole code, balanced fours too.
        flipped = ~code[9:6];
        if (six.control && six.to_negative) four.value = Fours[flipped][4:0];

        symbol = '0;
        symbol.present = word_i.present[i];
        symbol.code = code;
        symbol.value = {four.value[2:0], six.value};
        symbol.code_error = legal_at == '0;
        symbol.disparity_error = known && legal_at != '0 && !legal_at[positive];
        symbol.control = control && legal_at != '0;
        symbols_o[i] <= symbol;

        bad |= symbol.present && (symbol.code_error || symbol.disparity_error);
        positive = four.to_positive ||
            (!four.to_negative && (six.to_positive || (!six.to_negative && positive)));
        known = symbol.present &&
            (known || six.to_positive || six.to_negative || four.to_positive || four.to_negative);
      end
      positive_q <= positive;
      known_q <= known;
      bad_word_o <= bad;
    end
  end
endmodule
