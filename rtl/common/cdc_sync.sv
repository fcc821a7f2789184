// A synchroniser of two flip-flops, which brings a level into the domain of clk_i. A change shows
// at q_o after the second rising edge, or after the third if the first flip-flop misses it.
//
// Constraints:
//  - d_i comes straight from a flip-flop or a pin, so that it has no glitches.
//  - If its bits form one value, at most one of them changes at a time, and the delay to first_q
//    is at most one period of the faster clock.
module cdc_sync #(
    parameter int unsigned Width = 1
) (
    input  logic             clk_i,
    input  logic [Width-1:0] d_i,
    output logic [Width-1:0] q_o
);
  // tools/synth looks for `synchroniser`, and vendors' tools for `async_reg`.
  (* async_reg = "true", synchroniser = "first" *) logic [Width-1:0] first_q;
  (* async_reg = "true", synchroniser = "second" *) logic [Width-1:0] second_q;

  always_ff @(posedge clk_i) begin
    first_q  <= d_i;
    second_q <= first_q;
  end
  assign q_o = second_q;
endmodule
