// Brings one direction's raw bits from the link's clock into the core's, and measures the link's
// rate and each word's time of arrival. Each valid_o is a step for the stages that follow.
//
// Constraints: those of cdc_stream. If the link's clock is faster than the core's, overrun_o rises
// and all symbols are passed on as not present.
module ib_clock_crossing
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic                                  rx_clk_i,
    input code_t        [Lanes-1:0][Symbols-1:0] rx_bits_i,
    input symbol_mask_t [Lanes-1:0]              rx_signal_i,

    input logic        clk_i,
    input logic        rst_i,
    input logic [15:0] period_i,  // Of clk_i, in 1/256 ns

    output logic              valid_o,
    output lane_word_t        word_o[Lanes],
    output rate_e             rate_o,
    output logic              overrun_o,     // Words were lost in this window or the one before
    output logic       [15:0] time_offset_o  // To add to the time of the last cycle's word
);
  localparam int unsigned WindowNs = 512;  // The time over which words are counted
  localparam int unsigned SdrWords = WindowNs / (Symbols * SdrSymbolNs);
  localparam int unsigned SilentCycles = 32;  // After so many without a word, the clock is absent

  logic arrived;  // A word has crossed
  logic overrun;
  code_t [Lanes-1:0][Symbols-1:0] bits;
  symbol_mask_t [Lanes-1:0] signal;

  cdc_stream #(
      .Width($bits(bits) + $bits(signal))
  ) u_crossing (
      .write_clk_i (rx_clk_i),
      .write_data_i({rx_signal_i, rx_bits_i}),
      .read_clk_i  (clk_i),
      .read_rst_i  (rst_i),
      .read_valid_o(arrived),
      .read_data_o ({signal, bits}),
      .overrun_o   (overrun)
  );

  // Without a link clock there would be no steps. So empty words are made up, in every second
  // cycle. They push out what is in the pipeline, and end an open packet.
  logic [$clog2(SilentCycles):0] silent_cycles_q;
  logic silent;
  assign silent = 32'(silent_cycles_q) == SilentCycles;

  always_ff @(posedge clk_i) begin
    silent_cycles_q <= arrived || rst_i ? '0 : silent_cycles_q + $bits(silent_cycles_q)'(!silent);
    valid_o <= arrived || (silent && !valid_o);
    if (arrived || silent) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        word_o[lane] <= '{present: arrived && !overrun_o ? signal[lane] : '0, codes: bits[lane]};
      end
    end
  end

  // The rate is the one whose number of words in a window is within 25% of the count.
  logic [$clog2(WindowNs)+TimeFractionBits:0] elapsed_q;  // In this window, in 1/256 ns
  logic [9:0] words_q;  // In this window
  logic overran_q;  // In this window

  function automatic logic is_about(input int unsigned words);
    return 32'(words_q) >= words - words / 4 && 32'(words_q) <= words + words / 4;
  endfunction

  always_ff @(posedge clk_i) begin
    elapsed_q <= elapsed_q + $bits(elapsed_q)'(period_i);
    words_q   <= words_q + 10'(arrived);
    overran_q <= overran_q || overrun;
    if (overrun) overrun_o <= 1'b1;
    if (elapsed_q[$high(elapsed_q)] || rst_i) begin
      elapsed_q <= '0;
      words_q <= '0;
      overran_q <= 1'b0;
      overrun_o <= !rst_i && (overran_q || overrun);
      rate_o <= rst_i || overran_q ? RateNone : is_about(SdrWords) ? RateSdr :
          is_about(2 * SdrWords) ? RateDdr : is_about(4 * SdrWords) ? RateQdr : RateNone;
    end
  end

  // The crossing rounds each word's arrival to a core cycle, which is about three symbol times of
  // jitter. But words are evenly spaced, so each one's offset from the core's edge can be predicted
  // from the one before. The prediction is clamped to between 0 and one core period. A few clamps
  // bring it to the true offset, and later ones follow the drift between the clocks.
  logic signed [19:0] offset_q;  // The latest word's time, less the last cycle's, in 1/256 ns
  logic signed [19:0] offset;  // The same against this cycle
  logic signed [19:0] predicted;  // The same for the next word
  assign offset = offset_q - 20'(period_i);
  assign predicted = offset + (20'(symbol_ns(rate_o)) * 20'(Symbols) << TimeFractionBits);

  always_ff @(posedge clk_i) begin
    assert (rst_i || offset_q < 0 || offset_q <= 20'(period_i));
    if (rst_i || silent) offset_q <= '0;
    else if (!valid_o) offset_q <= offset;
    else if (predicted < 0) offset_q <= '0;
    else offset_q <= predicted > 20'(period_i) ? 20'(period_i) : predicted;
  end
  assign time_offset_o = offset_q[15:0];
endmodule
