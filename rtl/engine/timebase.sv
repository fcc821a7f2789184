// Counts the time since arming, by adding the clock's period in each cycle of a run.
module timebase
  import hw_pkg::*, engine_pkg::*;
(
    input  logic        clk_i,
    input  logic        clear_i,
    input  logic        run_i,
    input  logic [15:0] period_i,   // In 1/256 ns
    input  time_t       step_ns_i,  // Also added. A bench skips idle time with it
    output fine_time_t  now_o
);
  always_ff @(posedge clk_i) begin
    if (clear_i) now_o <= '0;
    else if (run_i) now_o <= now_o + {step_ns_i, TimeFractionBits'(0)} + $bits(now_o)'(period_i);
  end
endmodule
