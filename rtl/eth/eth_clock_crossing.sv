// Brings one direction's raw bits from the link's clock into the core's.
//
// Constraints: those of cdc_stream. If the link's clock is faster than the core's, overrun_o is
// high and no lane seems to have a signal.
module eth_clock_crossing
  import eth_spec_pkg::*, eth_pkg::*;
(
    input logic                rx_clk_i,
    input logic [WordBits-1:0] rx_bits_i,
    input lane_mask_t          rx_signal_i,

    input logic clk_i,
    input logic rst_i,

    output logic                valid_o,
    output logic [WordBits-1:0] bits_o,
    output lane_mask_t          signal_o,
    output logic                overrun_o  // Words were lost in the last OverrunCycles
);
  localparam int unsigned SilentCycles = 32;  // After so many without a word, the clock is absent
  localparam int unsigned OverrunCycles = 1023;

  logic arrived;
  logic overrun;
  logic [WordBits-1:0] bits;
  lane_mask_t signal;

  cdc_stream #(
      .Width(WordBits + Lanes)
  ) u_crossing (
      .write_clk_i (rx_clk_i),
      .write_data_i({rx_signal_i, rx_bits_i}),
      .read_clk_i  (clk_i),
      .read_rst_i  (rst_i),
      .read_valid_o(arrived),
      .read_data_o ({signal, bits}),
      .overrun_o   (overrun)
  );

  // Without a link clock, words without a signal are made up. They end an open frame, and let the
  // later stages report that the link is down.
  logic [$clog2(SilentCycles):0] silent_cycles_q;
  logic [$clog2(OverrunCycles)-1:0] overrun_cycles_q;  // Counts down
  logic silent;
  assign silent = 32'(silent_cycles_q) == SilentCycles;

  always_ff @(posedge clk_i) begin
    silent_cycles_q <= arrived ? '0 : silent_cycles_q + $bits(silent_cycles_q)'(!silent);
    overrun_cycles_q <= overrun ? '1 : overrun_cycles_q - $bits(overrun_cycles_q)'(overrun_o);
    overrun_o <= overrun || overrun_cycles_q > 1;
    valid_o <= arrived || silent;
    if (arrived) bits_o <= bits;
    if (arrived || silent) signal_o <= arrived && !overrun_o ? signal : '0;
    if (rst_i) {silent_cycles_q, overrun_cycles_q, overrun_o, signal_o} <= '0;
  end
endmodule
