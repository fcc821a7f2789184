// A first-word-fall-through FIFO: the oldest word waits at data_o, and pop_i removes it.
//
// The words are in a RAM, whose read register is the output. A word that is pushed into an empty
// FIFO therefore appears two cycles later:
//
//   Cycle     0   1   2   3
//   push_i    1   0   0   0
//   level_o   0   1   1   0
//   valid_o   0   0   1   0
//   pop_i     0   0   1   0
//
// There is no full flag. The writer pushes only while level_o is below Depth, and the reader pops
// only while valid_o is high.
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
    output logic [$clog2(Depth):0] level_o   // All words, the one at the output included
);
  localparam int unsigned AddressBits = $clog2(Depth);
  typedef logic [AddressBits:0] level_t;

  logic [AddressBits-1:0] write_q;  // Where the next word goes
  logic [AddressBits-1:0] read_q;  // The next word to move to the output
  logic ram_has_word_q;  // There is a word besides the one at the output
  logic fetch;  // That word moves to the output

  assign fetch = ram_has_word_q && (!valid_o || pop_i);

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

  // pop_i comes late in the cycle, so it only selects among results that are ready by then.
  always_ff @(posedge clk_i) begin
    assert (rst_i || !push_i || level_o < level_t'(Depth));  // No overflow
    assert (rst_i || !pop_i || valid_o);  // No underflow
    if (push_i) begin
      ram_has_word_q <= 1'b1;
      write_q  <= write_q + 1'b1;
    end else if (fetch) begin
      ram_has_word_q <= valid_o ? level_o != 2 : level_o != 1;
    end
    if (fetch) read_q <= read_q + 1'b1;
    if (push_i != pop_i) level_o <= level_o + (push_i ? level_t'(1) : '1);
    valid_o <= ram_has_word_q || (valid_o && !pop_i);
    if (rst_i) {write_q, read_q, ram_has_word_q, valid_o, level_o} <= '0;
  end
endmodule
