// A queue in front of the merge. It shows only the time of its oldest entry, which is all that the
// merge decides by. The rest follows in the cycle after the pop.
module timed_queue
  import engine_pkg::*;
#(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 512
) (
    input logic clk_i,
    input logic rst_i,

    input logic              push_i,
    input time_t             time_ns_i,
    input logic  [Width-1:0] rest_i,

    output logic                    valid_o,
    output time_t                   time_ns_o,
    input  logic                    pop_i,
    output logic  [      Width-1:0] rest_o,
    output logic  [$clog2(Depth):0] level_o
);
  logic popped_q, has_rest;
  logic [$clog2(Depth):0] times;

  deep_fifo #(
      .Width($bits(time_t)),
      .Depth(Depth)
  ) u_times (
      .clk_i,
      .rst_i,
      .push_i,
      .data_i (time_ns_i),
      .valid_o,
      .data_o (time_ns_o),
      .pop_i,
      .level_o(times)
  );

  sync_fifo #(
      .Width(Width),
      .Depth(Depth)
  ) u_rest (
      .clk_i,
      .rst_i,
      .push_i,
      .data_i (rest_i),
      .valid_o(has_rest),
      .data_o (rest_o),
      .pop_i  (popped_q),
      .level_o
  );

  always_ff @(posedge clk_i) begin
    assert (rst_i || ((has_rest || !popped_q) && times <= level_o));
    popped_q <= pop_i && !rst_i;
  end
endmodule
