// Compares one field of a packet with another, as in `lrh.slid == lrh.dlid`. Pair n takes the
// numbers of extractors 2n and 2n + 1. It takes one cycle.
module field_pairs
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,

    input logic [Pairs-1:0]        used_i,  // The other results are undefined
    input difference_t [Pairs-1:0] test_i,
    input wide_t [Pairs-1:0]       limit_i,

    input  words_t           numbers_i,
    output logic [Pairs-1:0] passed_o
);
  always_ff @(posedge clk_i) begin
    for (int i = 0; i < Pairs; i++) begin
      if (used_i[i]) begin
        passed_o[i] <= within_limit(wide_t'(numbers_i[2*i]) + test_i[i].bias,
                                    wide_t'(numbers_i[2*i+1]), test_i[i].width, limit_i[i]);
      end
    end
  end
endmodule
