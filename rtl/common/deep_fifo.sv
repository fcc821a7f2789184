// A sync_fifo with a register after it, for FIFOs that are large enough to be in block RAM. Such
// a RAM's read data takes half a cycle to arrive, which leaves no time for logic behind it.
//
// It is used like a sync_fifo, with two differences. A word appears three cycles after its push,
// and level_o does not count the word at the output.
module deep_fifo #(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 512  // A power of two
) (
    input logic clk_i,
    input logic rst_i,

    input logic             push_i,
    input logic [Width-1:0] data_i,

    output logic                   valid_o,
    output logic [      Width-1:0] data_o,
    input  logic                   pop_i,
    output logic [$clog2(Depth):0] level_o
);
  logic inner_valid;
  logic inner_pop;  // The sync_fifo's oldest word moves to the output register
  logic [Width-1:0] inner_data;

  assign inner_pop = inner_valid && (!valid_o || pop_i);

  sync_fifo #(
      .Width(Width),
      .Depth(Depth)
  ) u_fifo (
      .clk_i,
      .rst_i,
      .push_i,
      .data_i,
      .valid_o(inner_valid),
      .data_o (inner_data),
      .pop_i  (inner_pop),
      .level_o
  );

  always_ff @(posedge clk_i) begin
    assert (rst_i || !pop_i || valid_o);  // No underflow
    if (inner_pop) data_o <= inner_data;
    valid_o <= !rst_i && (inner_valid || (valid_o && !pop_i));
  end
endmodule
