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
  each_lane_t signal, locked, fresh, bad_words;
  // Only the outer lanes show the order.
  /* verilator lint_off UNUSEDSIGNAL */
  each_lane_t says_first, says_last;
  /* verilator lint_on UNUSEDSIGNAL */
  logic shifted, up, wide, solo_last;
  logic trained_reversed_q, reverse_q, was_reversed_q, was_up_q, was_wide_q;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    lane_word_t aligned;
    logic moved;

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
        .bad_word_i       (reversed_o ? bad_words[Lanes-1-lane] : bad_words[lane]),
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
        .word_i    (reverse_q ? deskewed[Lanes-1-lane] : deskewed[lane]),
        .restart_i (shifted || reverse_q != was_reversed_q),
        .shown_i   (was_up_q),
        .symbols_o (symbols_o[lane]),
        .bad_word_o(bad_words[lane])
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

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      {up_o, wide_o, reversed_o} <= {was_up_q, was_wide_q, was_reversed_q};
      {was_up_q, was_wide_q, was_reversed_q} <= {up, wide, reverse_q};
      reverse_q <= !wide ? solo_last :
          override_i.force_order ? override_i.reversed : trained_reversed_q;
      if (says_last[0] || says_first[Lanes-1]) trained_reversed_q <= 1'b1;
      if (says_first[0] || says_last[Lanes-1] || (signal == '0 && !up)) trained_reversed_q <= 1'b0;
    end
    if (rst_i) begin
      trained_reversed_q <= 1'b0;
      was_up_q <= 1'b0;
      up_o <= 1'b0;
    end
  end
endmodule
