// A sync_fifo with a register behind it, since a block RAM's data takes half a cycle to come.
// A word shows three cycles after its push. level_o leaves out the word at the output.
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
  logic fetched, moves;
  logic [Width-1:0] next;

  assign moves = fetched && (!valid_o || pop_i);

  sync_fifo #(
      .Width(Width),
      .Depth(Depth)
  ) u_fifo (
      .clk_i,
      .rst_i,
      .push_i,
      .data_i,
      .valid_o(fetched),
      .data_o (next),
      .pop_i  (moves),
      .level_o
  );

  always_ff @(posedge clk_i) begin
    assert (rst_i || !pop_i || valid_o);
    if (moves) data_o <= next;
    valid_o <= !rst_i && (fetched || (valid_o && !pop_i));
  end
endmodule
