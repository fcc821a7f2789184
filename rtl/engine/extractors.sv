// Makes numbers of the comparators' masked words, one cycle before the sequencer needs them.
module extractors
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,

    // Which value an extractor is compared with is the state machine's business.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t [Extractors-1:0]       extractor_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic                 [Extractors-1:0][31:0] addend_i,

    input  logic   valid_i,
    input  words_t words_i,
    output words_t numbers_o
);
  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      for (int i = 0; i < Extractors; i++) begin
        numbers_o[i] <= ((words_i[i] >> extractor_i[i].shift) + addend_i[i]) &
            ~(32'hFFFFFFFE << extractor_i[i].width);
      end
    end
  end
endmodule
