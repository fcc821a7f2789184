// A first-word-fall-through FIFO between two clocks of any ratio. Each side's pointer crosses to
// the other in Gray code. Two registers follow the RAM, so that logic can follow the output.
//
// Reset: the write side must have been in reset for three of its cycles before the read side leaves
// its own, and the read side for three write cycles before the first push.
//
// Constraints:
//  - Each pointer has those of cdc_sync: a delay of at most one period of the faster clock.
//  - A word is read two read periods or more after it was written.
module async_fifo #(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 512  // A power of two
) (
    input  logic                   write_clk_i,
    input  logic                   write_rst_i,
    input  logic                   push_i,
    input  logic [Width-1:0]       data_i,
    // The words in the RAM. It lacks the pushes of the last cycle, and some cycles' pops.
    output logic [$clog2(Depth):0] level_o,

    input  logic             read_clk_i,
    input  logic             read_rst_i,
    output logic             valid_o,
    output logic [Width-1:0] data_o,
    input  logic             pop_i,   // Only with valid_o
    output logic             busy_o   // A word has crossed, though it may not be at the output yet
);
  typedef logic [$clog2(Depth):0] pointer_t;  // One more bit tells full from empty
  typedef logic [$clog2(Depth)-1:0] address_t;

  function automatic pointer_t to_gray(input pointer_t binary);
    return binary ^ (binary >> 1);
  endfunction

  function automatic pointer_t from_gray(input pointer_t gray);
    pointer_t binary;
    for (int i = 0; i < $bits(gray); i++) binary[i] = ^(gray >> i);
    return binary;
  endfunction

  logic [Width-1:0] ring_q[Depth];
  pointer_t write_q;
  pointer_t write_gray_q;
  pointer_t read_q;
  pointer_t read_gray_q;
  pointer_t synced_write_gray;  // In the read domain
  pointer_t synced_read_gray;   // In the write domain

  cdc_sync #(
      .Width($bits(pointer_t))
  ) u_write_pointer (
      .clk_i(read_clk_i),
      .d_i  (write_gray_q),
      .q_o  (synced_write_gray)
  );

  cdc_sync #(
      .Width($bits(pointer_t))
  ) u_read_pointer (
      .clk_i(write_clk_i),
      .d_i  (read_gray_q),
      .q_o  (synced_read_gray)
  );

  always_ff @(posedge write_clk_i) begin
    level_o <= write_q - from_gray(synced_read_gray);
    if (push_i) begin
      ring_q[address_t'(write_q)] <= data_i;
      write_q <= write_q + 1'b1;
      write_gray_q <= to_gray(write_q + 1'b1);
    end
    if (write_rst_i) {write_q, write_gray_q, level_o} <= '0;

    assert (write_rst_i || !push_i || 32'(level_o) < Depth - 1);  // No overflow
  end

  logic ram_has_word;
  logic fetch;             // The RAM's oldest word moves to fetched_q
  logic fetched_valid_q;
  logic [Width-1:0] fetched_q;
  logic output_is_free;

  assign ram_has_word = read_gray_q != synced_write_gray;
  assign output_is_free = !valid_o || pop_i;
  assign fetch = ram_has_word && (!fetched_valid_q || output_is_free);
  assign busy_o = !read_rst_i && (ram_has_word || fetched_valid_q || valid_o);

  always_ff @(posedge read_clk_i) begin
    if (fetch) begin
      fetched_q <= ring_q[address_t'(read_q)];
      read_q <= read_q + 1'b1;
      read_gray_q <= to_gray(read_q + 1'b1);
    end
    fetched_valid_q <= ram_has_word || (fetched_valid_q && !output_is_free);
    if (output_is_free) begin
      valid_o <= fetched_valid_q;
      if (fetched_valid_q) data_o <= fetched_q;
    end
    if (read_rst_i) {read_q, read_gray_q, fetched_valid_q, valid_o} <= '0;

    assert (read_rst_i || !pop_i || valid_o);  // No underflow
  end
endmodule
