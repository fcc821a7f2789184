// Drives the level interrupt. Each of its three causes sets a pending bit, which stays until the
// host acknowledges it: new data, the trigger, and the end of the run.
//
// The data interrupt is moderated. It comes once data_bytes_i new bytes are in memory, or once
// fewer have waited for data_cycles_i cycles.
module interrupt_control
  import hw_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    input logic [31:0] committed_bytes_i,  // Wraps at 4 GiB
    input logic        triggered_i,
    input logic        done_i,

    input  logic        [31:0] data_bytes_i,
    input  logic        [31:0] data_cycles_i,
    input  interrupts_t        enable_i,
    input  interrupts_t        acknowledge_i,
    output interrupts_t        pending_o,
    output logic               irq_o
);
  logic [31:0] announced_bytes_q;  // committed_bytes_i at the last data interrupt
  logic [31:0] new_bytes;  // Committed since then
  logic [31:0] waited_cycles_q;  // The age of the oldest new byte
  logic triggered_q;  // To find the rising edge
  logic announce;  // Raises the data interrupt

  assign new_bytes = committed_bytes_i - announced_bytes_q;
  assign announce = new_bytes != '0 &&
      (new_bytes >= data_bytes_i || waited_cycles_q >= data_cycles_i);

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      announced_bytes_q <= '0;
      waited_cycles_q <= '0;
      triggered_q <= 1'b0;
      pending_o <= '0;
      irq_o <= 1'b0;
    end else begin
      // The time runs only while data waits.
      assert (waited_cycles_q == '0 || new_bytes != '0);
      if (announce) announced_bytes_q <= committed_bytes_i;
      waited_cycles_q <= announce || new_bytes == '0 ? '0 : waited_cycles_q + 1'b1;
      triggered_q <= triggered_i;
      pending_o <= (pending_o & ~acknowledge_i) |
          interrupts_t'{data: announce, triggered: triggered_i && !triggered_q, done: done_i};
      irq_o <= (pending_o & enable_i) != '0;
    end
  end
endmodule
