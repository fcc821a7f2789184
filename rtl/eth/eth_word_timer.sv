// Gives each word a time that has none of the jitter of the stages before.
//
// Words are evenly spaced on the link, but the clock crossing and the gearboxes delay each by up to
// three cycles more than the luckiest. So a word's time is that of the one before plus a word's
// length, and at most three cycles ahead of the clock. That limit is what the luckiest words meet.
// The length is taken a little too long, so that they keep meeting it even if the link is slow.
module eth_word_timer
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input speed_e      speed_i,
    input logic [15:0] period_i,  // Of clk_i, in 1/256 ns
    input fine_time_t  now_i,

    input logic       step_i,
    input logic [1:0] quad_i,

    output time_t time_ns_o  // In the cycle after the step: the time of that quad of its word
);
  localparam int unsigned LeadCycles = 3;
  localparam int unsigned WordFractions = 8 * BlockBytes * WordBlocks << TimeFractionBits;

  typedef logic signed [19:0] span_t;  // In 1/256 ns

  span_t word_q;  // A word's length, plus 0.05%
  span_t most_q;
  span_t lead_q;  // The latest word's time, less the last cycle's
  span_t lead;
  span_t quad_offset_q;
  /* verilator lint_off UNUSEDSIGNAL */
  span_t ahead;  // Of now_i.ns. Its own fraction is dropped
  /* verilator lint_on UNUSEDSIGNAL */

  always_comb begin
    lead = lead_q - span_t'(period_i) + (step_i ? word_q : '0);
    if (step_i && lead < 0) lead = '0;
    if (lead > most_q) lead = most_q;
  end

  always_ff @(posedge clk_i) begin
    for (int speed = 1; speed < 4; speed++) begin
      if (speed_i == speed_e'(speed)) begin
        word_q <= span_t'((WordFractions + WordFractions / 2048) / 32'(RatesGbps[speed]) + 1);
      end
    end
    most_q <= span_t'(LeadCycles * 32'(period_i));
    // Steps never pause for long enough to make it overflow.
    lead_q <= rst_i ? '0 : lead;
    if (step_i) quad_offset_q <= span_t'(quad_i) * (word_q >>> 2);
  end

  assign ahead = span_t'(now_i.fraction) + lead_q + quad_offset_q;
  assign time_ns_o = now_i.ns + time_t'(ahead[$high(ahead):TimeFractionBits]);
endmodule
