// Carries one word for each cycle of the write clock into a faster read clock. It is an
// asynchronous FIFO without back-pressure: a ring of words, and a Gray-coded write pointer that
// crosses to the reader.
//
// If the reader falls behind, it skips to the newest word and pulses overrun_o.
//
// Reset: only the read side has one, because the write clock may be absent during a reset. It must
// last three read cycles, and drops the words that are waiting. The write pointer has an initial
// value instead, or a simulator with four states would count from X for ever.
//
// Constraints:
//  - The write pointer has those of cdc_sync: a delay of at most one period of the faster clock.
//  - A word is read two read periods or more after it was written.
//  - The write clock is less than four times as fast as the read clock. Beyond that, the pointer
//    could lap the reader unnoticed.
module cdc_stream #(
    parameter int unsigned Width = 8
) (
    input logic             write_clk_i,
    input logic [Width-1:0] write_data_i,

    input  logic             read_clk_i,
    input  logic             read_rst_i,
    output logic             read_valid_o,
    output logic [Width-1:0] read_data_o,
    output logic             overrun_o
);
  localparam int unsigned AddressBits = 4;
  // The pointer that the reader sees is up to three read cycles old, so the writer may be twelve
  // words further on. With more than four words waiting, the oldest may have been overwritten.
  localparam int unsigned MaxBacklog = 4;
  typedef logic [AddressBits-1:0] pointer_t;

  function automatic pointer_t to_gray(input pointer_t binary);
    return binary ^ (binary >> 1);
  endfunction

  function automatic pointer_t from_gray(input pointer_t gray);
    return gray ^ (gray >> 1) ^ (gray >> 2) ^ (gray >> 3);
  endfunction

  (* ram_style = "block" *) logic [Width-1:0] ring_q[2**AddressBits];
  pointer_t write_q = '0;  // Where the next word goes
  pointer_t write_gray_q = '0;
  pointer_t write_d;

  assign write_d = write_q + 1'b1;
  always_ff @(posedge write_clk_i) begin
    // One bit changes at a time, so the reader sees either the old pointer or the new one.
    assert ($onehot(write_gray_q ^ to_gray(write_d)));
    ring_q[write_q] <= write_data_i;
    write_q <= write_d;
    write_gray_q <= to_gray(write_d);
  end

  pointer_t synced_gray;
  pointer_t synced_write;  // The write pointer, as the reader sees it
  pointer_t read_q;  // The next word to read

  cdc_sync #(
      .Width(AddressBits)
  ) u_pointer (
      .clk_i(read_clk_i),
      .d_i  (write_gray_q),
      .q_o  (synced_gray)
  );
  assign synced_write = from_gray(synced_gray);

  always_ff @(posedge read_clk_i) begin
    read_valid_o <= 1'b0;
    overrun_o <= 1'b0;
    if (read_rst_i) begin
      read_q <= synced_write;
    end else if (pointer_t'(synced_write - read_q) > pointer_t'(MaxBacklog)) begin
      read_q <= synced_write;
      overrun_o <= 1'b1;
    end else if (synced_write != read_q) begin
      read_q <= read_q + 1'b1;
      read_valid_o <= 1'b1;
      read_data_o <= ring_q[read_q];
    end
  end
endmodule
