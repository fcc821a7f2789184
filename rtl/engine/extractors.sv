// Turns the comparators' masked words into the numbers that the sequencer remembers and compares.
// For `bth.psn + 1`, it shifts the field down to bit 0, adds 1, and keeps 24 bits of the sum. The
// shift is a rotation, so it can also move a field to its place in a key.
//
//   cycle  stage
//   0      Mask and rotate
//   1      Add, and cut to the field's width
//   2      valid_o is high
module extractors
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic                                  enable_i,  // Without it, the numbers are undefined
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t [Extractors-1:0] extractor_i,  // Only `shift` and `width` are used
    input sources_t                              sources_i,  // Only `source` is used
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [Extractors-1:0][31:0]           addend_i,
    input words_t                                masks_i,

    input  logic                      valid_i,
    input  words_t                    words_i,
    input  logic                      dir_i,
    input  logic [BreakoutInputs-1:0] ext_i,
    output logic                      valid_o,
    output words_t                    numbers_o
);
  logic shifted_valid_q;
  words_t shifted_q;

  function automatic logic [31:0] swap_halves(input logic [31:0] word);
    return {word[15:0], word[31:16]};
  endfunction

  // A rotation to the right by n is a multiplication of each half by 2^(16 - n). Two 18-bit
  // multipliers do that for n up to 15, with a third of a shifter's LUTs.
  function automatic logic [31:0] rotate_right(input logic [31:0] word, input logic [4:0] n);
    logic [31:0] scale;
    logic [31:0] result;
    scale = 32'(17'(17'h10000 >> n[3:0]));
    result = (32'(word[31:16]) * scale) | swap_halves(32'(word[15:0]) * scale);
    return n[4] ? swap_halves(result) : result;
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
        logic [31:0] word;
        word = words_i[i];
        if (sources_i[i].source != NumberSourceWord) word[BreakoutInputs:0] = {dir_i, ext_i};
        word &= masks_i[i];
        shifted_q[i] <= rotate_right(word, extractor_i[i].shift);

        // The multipliers give what a shifter would.
        assert (rotate_right(word, extractor_i[i].shift) ==
                32'({word, word} >> extractor_i[i].shift));
      end
    end
    valid_o <= !rst_i && shifted_valid_q;
    shifted_valid_q <= !rst_i && valid_i;
  end
endmodule
