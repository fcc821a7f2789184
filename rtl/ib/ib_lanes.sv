// From one direction's raw bits to decoded symbols: aligned, upright, deskewed and in lane order.
// A 1X link comes out on lane 0. While the link is down, no symbol is present.
module ib_lanes
  import hw_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input lane_word_t  word_i    [Lanes],
    input link_lanes_t override_i,

    output symbols_t   symbols_o [Lanes],
    output logic       up_o,
    output logic       wide_o,
    output each_lane_t inverted_o,
    output logic       reversed_o
);
  lane_word_t upright[Lanes], deskewed[Lanes];
  each_symbol_t marks[Lanes];
  symbols_t decoded[Lanes];
  each_lane_t signal, locked, fresh;
  // Only the outer lanes show the order.
  /* verilator lint_off UNUSEDSIGNAL */
  each_lane_t says_first, says_last;
  /* verilator lint_on UNUSEDSIGNAL */
  logic shifted, up, wide, solo_last;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    lane_word_t aligned;
    logic moved, bad_word;

    ib_aligner u_aligner (
        .clk_i,
        .rst_i,
        .step_i,
        .word_i  (word_i[lane]),
        .locked_i(locked[lane]),
        .word_o  (aligned),
        .moved_o (moved)
    );

    ib_lane_monitor u_monitor (
        .clk_i,
        .rst_i,
        .step_i,
        .word_i           (aligned),
        .moved_i          (moved),
        .bad_word_i       (bad_word),
        .force_polarity_i (override_i.force_polarity),
        .forced_inverted_i(override_i.inverted[lane]),
        .word_o           (upright[lane]),
        .marks_o          (marks[lane]),
        .signal_o         (signal[lane]),
        .locked_o         (locked[lane]),
        .fresh_o          (fresh[lane]),
        .inverted_o       (inverted_o[lane]),
        .says_first_o     (says_first[lane]),
        .says_last_o      (says_last[lane])
    );

    ib_decoder u_decoder (
        .clk_i,
        .step_i,
        .word_i    (deskewed[lane]),
        .restart_i (shifted),
        .symbols_o (decoded[lane]),
        .bad_word_o(bad_word)
    );
  end

  ib_deskew u_deskew (
      .clk_i,
      .rst_i,
      .step_i,
      .word_i     (upright),
      .marks_i    (marks),
      .signal_i   (signal),
      .locked_i   (locked),
      .fresh_i    (fresh),
      .word_o     (deskewed),
      .shifted_o  (shifted),
      .up_o       (up),
      .wide_o     (wide),
      .solo_last_o(solo_last)
  );

  function automatic symbol_t interpret(input symbol_t decoded_symbol);
    symbol_t symbol;
    symbol = decoded_symbol;
    if (symbol.present && symbol.control) begin
      symbol.means = '{starts: 32'(symbol.value) inside {Sdp, Slp},
                       starts_data: 32'(symbol.value) == Sdp,
                       ends: 32'(symbol.value) inside {Egp, Ebp},
                       ends_badly: 32'(symbol.value) == Ebp, comma: 32'(symbol.value) == Com,
                       skip: 32'(symbol.value) == Skp, default: '0};
    end else if (symbol.present) begin
      symbol.means = '{plain: 1'b1, ts1: !symbol.code_error && 32'(symbol.value) == Ts1Id,
                       ts2: !symbol.code_error && 32'(symbol.value) == Ts2Id, default: '0};
    end
    return symbol;
  endfunction

  logic trained_reversed_q, decoded_up_q, decoded_wide_q, reverse_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        for (int i = 0; i < Symbols; i++) begin
          symbols_o[lane][i] <= interpret(reverse_q ? decoded[Lanes-1-lane][i] : decoded[lane][i]);
        end
        if (!decoded_up_q) symbols_o[lane] <= '0;
      end
      up_o <= decoded_up_q;
      wide_o <= decoded_wide_q;
      reversed_o <= reverse_q;

      decoded_up_q <= up;
      decoded_wide_q <= wide;
      reverse_q <= !wide ? solo_last :
          override_i.force_order ? override_i.reversed : trained_reversed_q;
      if (says_last[0] || says_first[Lanes-1]) trained_reversed_q <= 1'b1;
      if (says_first[0] || says_last[Lanes-1] || (signal == '0 && !up)) trained_reversed_q <= 1'b0;
    end
    if (rst_i) begin
      trained_reversed_q <= 1'b0;
      decoded_up_q <= 1'b0;
      up_o <= 1'b0;
    end
  end
endmodule
