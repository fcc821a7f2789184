// A queue in front of the merge. It shows only the time of its oldest entry, which is all that the
// merge needs to choose. The entry's data follows in the cycle after the pop.
//
// So only the time needs a register behind its block RAM, and the late pop_i has few loads.
module timed_queue
  import engine_pkg::*;
#(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 512
) (
    input logic clk_i,
    input logic rst_i,

    input logic             push_i,  // Only while level_o is below Depth
    input time_t            time_ns_i,
    input logic [Width-1:0] data_i,

    output logic                   valid_o,
    output time_t                  time_ns_o,
    input  logic                   pop_i,   // Only with valid_o
    output logic [Width-1:0]       data_o,
    output logic [$clog2(Depth):0] level_o  // An entry counts until its data has been given
);
  logic popped_q;
  logic data_valid;
  logic [$clog2(Depth):0] times_level;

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
      .level_o(times_level)
  );

  sync_fifo #(
      .Width(Width),
      .Depth(Depth)
  ) u_data (
      .clk_i,
      .rst_i,
      .push_i,
      .data_i,
      .valid_o(data_valid),
      .data_o,
      .pop_i  (popped_q),
      .level_o
  );

  always_ff @(posedge clk_i) begin
    popped_q <= pop_i && !rst_i;

    // The data is there when it is due, and level_o covers both FIFOs.
    assert (rst_i || !popped_q || data_valid);
    assert (rst_i || times_level <= level_o);
  end
endmodule
