// Brings one direction's raw bits into the core domain, and measures their rate and time.
// All that follows in the receiver moves one step for each valid_o.
module ib_clock_crossing
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic                           rx_clk_i,
    input code_t [Lanes-1:0][Symbols-1:0] rx_bits_i,
    input each_symbol_t       [Lanes-1:0] rx_signal_i,

    input logic        clk_i,
    input logic        rst_i,
    input logic [15:0] period_i,

    output logic                   valid_o,
    output lane_word_t             word_o[Lanes],
    output rate_e                  rate_o,
    output logic                   overrun_o,
    // For the word before this cycle: what to add to the time to undo the crossing's jitter.
    output logic       [     15:0] lead_o
);
  localparam int unsigned WindowNs = 512;
  localparam int unsigned SdrWords = WindowNs / (Symbols * SdrSymbolNs);
  localparam int unsigned SilentCycles = 32;

  logic arrived, overrun;
  code_t [Lanes-1:0][Symbols-1:0] bits;
  each_symbol_t [Lanes-1:0] signal;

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

  // Without a link clock, empty words push out what is in the pipeline and end an open packet.
  logic [$clog2(SilentCycles):0] silent_q;
  logic silent;
  assign silent = 32'(silent_q) == SilentCycles;

  always_ff @(posedge clk_i) begin
    silent_q <= arrived || rst_i ? '0 : silent_q + $bits(silent_q)'(!silent);
    valid_o  <= arrived || (silent && !valid_o);
    if (arrived || silent) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        word_o[lane] <= '{present: arrived && !overrun_o ? signal[lane] : '0, codes: bits[lane]};
      end
    end
  end

  logic [$clog2(WindowNs)+TimeFractionBits:0] elapsed_q;
  logic [9:0] words_q;
  logic overran_q;

  function automatic logic near(input int unsigned words);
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
      rate_o <= rst_i || overran_q ? RateNone : near(SdrWords) ? RateSdr :
          near(2 * SdrWords) ? RateDdr : near(4 * SdrWords) ? RateQdr : RateNone;
    end
  end

  // A word arrives up to one core period before the edge that takes it. Words are evenly spaced,
  // so predicting each from the one before and clamping to that range soon finds where.
  logic signed [19:0] lead_q, lead, predicted;
  assign lead = lead_q - 20'(period_i);
  assign predicted = lead + (20'(symbol_ns(rate_o)) * 20'(Symbols) << TimeFractionBits);

  always_ff @(posedge clk_i) begin
    if (rst_i || silent) lead_q <= '0;
    else if (!valid_o) lead_q <= lead;
    else if (predicted < 0) lead_q <= '0;
    else lead_q <= predicted > 20'(period_i) ? 20'(period_i) : predicted;
  end
  assign lead_o = lead_q[15:0];
endmodule
