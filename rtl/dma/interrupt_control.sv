// A level interrupt. Data raises it once enough has come, or once a little has waited long enough.
module interrupt_control
  import hw_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    input logic [31:0] committed_bytes_i,  // Wraps
    input logic        triggered_i,
    input logic        done_i,

    input  logic        [31:0] data_bytes_i,
    input  logic        [31:0] data_cycles_i,
    input  interrupts_t        enable_i,
    input  interrupts_t        acknowledge_i,
    output interrupts_t        pending_o,
    output logic               irq_o
);
  logic [31:0] announced_q, waited_q, fresh;
  logic triggered_q, announce;

  assign fresh = committed_bytes_i - announced_q;
  assign announce = fresh != '0 && (fresh >= data_bytes_i || waited_q >= data_cycles_i);

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      announced_q <= '0;
      waited_q <= '0;
      triggered_q <= 1'b0;
      pending_o <= '0;
      irq_o <= 1'b0;
    end else begin
      if (announce) announced_q <= committed_bytes_i;
      waited_q <= announce || fresh == '0 ? '0 : waited_q + 1'b1;
      triggered_q <= triggered_i;
      pending_o <= (pending_o & ~acknowledge_i) |
          interrupts_t'{data: announce, triggered: triggered_i && !triggered_q, done: done_i};
      irq_o <= (pending_o & enable_i) != '0;
    end
  end
endmodule
