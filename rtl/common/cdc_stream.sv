// Carries one word per write clock into a faster read clock, through a Gray-coded ring.
//
// Neither side can wait. If the reader is the slower one, it skips ahead and pulses overrun_o.
// The write side has no reset, because its clock may be absent while the reader is reset. Its
// pointer has an initial value instead: a simulator with four states would count from X for ever.
//
// Constraints: those of cdc_sync for the pointer. A word is read two read periods or more after it
// was written. The write clock is less than four times as fast as the read clock.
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
  // The pointer that the reader sees is up to three read clocks old.
  localparam int unsigned SafeBacklog = 4;
  typedef logic [AddressBits-1:0] pointer_t;

  function automatic pointer_t from_gray(input pointer_t gray);
    return gray ^ (gray >> 1) ^ (gray >> 2) ^ (gray >> 3);
  endfunction

  (* ram_style = "block" *) logic [Width-1:0] ring_q[2**AddressBits];
  pointer_t write_q = '0;
  pointer_t write_gray_q = '0;
  pointer_t write_next, seen_gray, seen, read_q;

  assign write_next = write_q + 1'b1;
  always_ff @(posedge write_clk_i) begin
    ring_q[write_q] <= write_data_i;
    write_q <= write_next;
    write_gray_q <= write_next ^ (write_next >> 1);
  end

  cdc_sync #(
      .Width(AddressBits)
  ) u_pointer (
      .clk_i(read_clk_i),
      .d_i  (write_gray_q),
      .q_o  (seen_gray)
  );
  assign seen = from_gray(seen_gray);

  always_ff @(posedge read_clk_i) begin
    read_valid_o <= 1'b0;
    overrun_o <= 1'b0;
    if (read_rst_i) begin
      read_q <= seen;
    end else if (pointer_t'(seen - read_q) > pointer_t'(SafeBacklog)) begin
      read_q <= seen;
      overrun_o <= 1'b1;
    end else if (seen != read_q) begin
      read_q <= read_q + 1'b1;
      read_valid_o <= 1'b1;
      read_data_o <= ring_q[read_q];
    end
  end
endmodule
