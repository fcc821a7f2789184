// Makes numbers of the comparators' masked words.
module extractors
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    // Which value an extractor is compared with is the state machine's business.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t [Extractors-1:0]       extractor_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic                 [Extractors-1:0][31:0] addend_i,

    input  logic   wanted_i,  // Otherwise the numbers are undefined
    input  logic   valid_i,
    input  words_t words_i,
    output logic   valid_o,
    output words_t numbers_o
);
  // By two multipliers of 18 bits, which saves two thirds of a shifter's LUTs.
  function automatic logic [31:0] shifted(input logic [31:0] word, input logic [4:0] shift);
    logic [16:0] scale;
    logic [31:0] result;
    scale  = 17'h10000 >> shift[3:0];
    result = 32'(word[31:16]) * 32'(scale) | 32'(word[15:0]) * 32'(scale) >> 16;
    return shift[4] ? result >> 16 : result;
  endfunction

  logic   valid_q;
  words_t shifted_q;

  always_ff @(posedge clk_i) begin
    if (valid_q && wanted_i) begin
      for (int i = 0; i < Extractors; i++) begin
        numbers_o[i] <= (shifted_q[i] + addend_i[i]) & ~(32'hFFFFFFFE << extractor_i[i].width);
      end
    end
    if (valid_i && wanted_i) begin
      for (int i = 0; i < Extractors; i++) begin
        shifted_q[i] <= shifted(words_i[i], extractor_i[i].shift);
      end
    end
    valid_o <= !rst_i && valid_q;
    valid_q <= !rst_i && valid_i;
  end
endmodule
