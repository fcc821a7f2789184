// A FIFO whose oldest word waits at the output. A word shows two cycles after its push.
// The writer keeps level_o below Depth; level_o counts the word at the output too.
module sync_fifo #(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 16  // A power of two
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
  localparam int unsigned AddressBits = $clog2(Depth);
  typedef logic [AddressBits:0] level_t;

  logic [AddressBits-1:0] write_q, read_q;
  logic fetch;

  // The RAM holds all but the word at the output.
  assign fetch = level_o != level_t'(valid_o) && (!valid_o || pop_i);

  two_port_ram #(
      .Width(Width),
      .Depth(Depth)
  ) u_ram (
      .clk_i,
      .write_i        (push_i),
      .write_address_i(write_q),
      .write_data_i   (data_i),
      .read_i         (fetch),
      .read_address_i (read_q),
      .read_data_o    (data_o)
  );

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      write_q <= '0;
      read_q  <= '0;
      valid_o <= 1'b0;
      level_o <= '0;
    end else begin
      assert (!push_i || level_o < level_t'(Depth));
      assert (!pop_i || valid_o);
      write_q <= write_q + AddressBits'(push_i);
      read_q  <= read_q + AddressBits'(fetch);
      valid_o <= fetch || (valid_o && !pop_i);
      level_o <= level_o + level_t'(push_i) - level_t'(pop_i);
    end
  end
endmodule
