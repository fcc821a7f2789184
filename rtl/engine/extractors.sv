// Turns the comparators' masked words into the numbers that the sequencer remembers and compares.
// For `bth.psn + 1`, it shifts the field down to bit 0, adds 1, and keeps 24 bits of the sum.
//
//   cycle  stage
//   0      Shift
//   1      Add, and cut to the field's width
//   2      valid_o is high
module extractors
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic                                  enable_i,  // Without it, the numbers are undefined
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t [Extractors-1:0] extractor_i,  // Only `shift` and `width` are used
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [Extractors-1:0][31:0]           addend_i,

    input  logic   valid_i,
    input  words_t words_i,
    output logic   valid_o,
    output words_t numbers_o
);
  logic shifted_valid_q;
  words_t shifted_q;

  // A shift to the right by n is a multiplication by 2^(16 - n), without the low 16 bits of the
  // product. Two 18-bit multipliers do that for n up to 15, with a third of a shifter's LUTs.
  function automatic logic [31:0] shift_right(input logic [31:0] word, input logic [4:0] n);
    logic [31:0] scale;
    logic [31:0] result;
    scale = 32'(17'(17'h10000 >> n[3:0]));
    result = (32'(word[31:16]) * scale) | ((32'(word[15:0]) * scale) >> 16);
    return n[4] ? result >> 16 : result;
  endfunction

  always_ff @(posedge clk_i) begin
    if (shifted_valid_q && enable_i) begin
      for (int i = 0; i < Extractors; i++) begin
        // The setting holds the width minus one.
        numbers_o[i] <= (shifted_q[i] + addend_i[i]) & ~(32'hFFFFFFFE << extractor_i[i].width);
      end
    end
    if (valid_i && enable_i) begin
      for (int i = 0; i < Extractors; i++) begin
        shifted_q[i] <= shift_right(words_i[i], extractor_i[i].shift);

        // The multipliers give what a shifter would.
        assert (shift_right(words_i[i], extractor_i[i].shift) ==
                words_i[i] >> extractor_i[i].shift);
      end
    end
    valid_o <= !rst_i && shifted_valid_q;
    shifted_valid_q <= !rst_i && valid_i;
  end
endmodule
