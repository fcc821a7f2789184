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
  logic valid_q;
  words_t shifted_q;

  // By two multipliers of 18 bits, which saves two thirds of a shifter's LUTs.
  function automatic logic [31:0] shifted(input logic [$clog2(Extractors)-1:0] i);
    logic [31:0] scale, result;
    scale  = 32'(17'(17'h10000 >> extractor_i[i].shift[3:0]));
    result = 32'(words_i[i][31:16]) * scale | 32'(words_i[i][15:0]) * scale >> 16;
    return extractor_i[i].shift[4] ? result >> 16 : result;
  endfunction

  always_ff @(posedge clk_i) begin
    if (valid_q && wanted_i) begin
      for (int i = 0; i < Extractors; i++) begin
        numbers_o[i] <= (shifted_q[i] + addend_i[i]) & ~(32'hFFFFFFFE << extractor_i[i].width);
      end
    end
    if (valid_i && wanted_i) begin
      for (int i = 0; i < Extractors; i++) shifted_q[i] <= shifted($clog2(Extractors)'(i));
    end
    valid_o <= !rst_i && valid_q;
    valid_q <= !rst_i && valid_i;
  end
endmodule
