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
  logic stored_q, fetch;  // The RAM holds all but the word at the output

  assign fetch = stored_q && (!valid_o || pop_i);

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

  // pop_i comes late in the cycle, so it only chooses among sums.
  always_ff @(posedge clk_i) begin
    assert (rst_i || !push_i || level_o < level_t'(Depth));
    assert (rst_i || !pop_i || valid_o);
    if (push_i) begin
      stored_q <= 1'b1;
      write_q  <= write_q + 1'b1;
    end else if (fetch) begin
      stored_q <= valid_o ? level_o != 2 : level_o != 1;
    end
    if (fetch) read_q <= read_q + 1'b1;
    if (push_i != pop_i) level_o <= level_o + (push_i ? level_t'(1) : '1);
    valid_o <= stored_q || (valid_o && !pop_i);
    if (rst_i) {write_q, read_q, stored_q, valid_o, level_o} <= '0;
  end
endmodule
