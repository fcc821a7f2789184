// The physical layer of one direction: from raw bits to decoded symbols.
//
//   word_i -> ib_aligner -> ib_lane_monitor -> ib_deskew -> lane order -> ib_decoder -> symbols_o
//
// ib_deskew takes all lanes, and the other modules exist once for each. If the cable reverses the
// lanes, they are put back in order here, so a 1X link always comes out on lane 0. While the link
// is down, no symbol is present.
module ib_lanes
  import hw_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,  // Clock enable: a word of four symbol times arrives

    input lane_word_t  word_i    [Lanes],
    input link_lanes_t override_i,

    output symbols_t   symbols_o[Lanes],
    output logic       up_o,
    output logic       wide_o,      // The link is 4X, not 1X
    output lane_mask_t inverted_o,  // In the order of word_i
    output logic       reversed_o
);
  // From the lane monitors, whose ports say what these mean.
  lane_word_t upright[Lanes];
  symbol_mask_t markers[Lanes];
  lane_mask_t signal;
  lane_mask_t locked;
  lane_mask_t just_locked;
  // Only the outer lanes show the order.
  /* verilator lint_off UNUSEDSIGNAL */
  lane_mask_t says_first;
  lane_mask_t says_last;
  /* verilator lint_on UNUSEDSIGNAL */

  // From the deskew.
  lane_word_t deskewed[Lanes];
  logic shifted;
  logic up;
  logic wide;
  logic on_last_lane;

  logic trained_reversed_q;  // Training has shown that the lanes are reversed
  logic reverse_q;  // `deskewed` is to be reversed
  lane_mask_t bad_words;  // From the decoders, and so after the reversal

  // The link's state follows the words through the decoders' two stages. This is the first.
  logic up1_q;
  logic wide1_q;
  logic reversed1_q;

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
        .markers_o        (markers[lane]),
        .signal_o         (signal[lane]),
        .locked_o         (locked[lane]),
        .just_locked_o    (just_locked[lane]),
        .inverted_o       (inverted_o[lane]),
        .says_first_o     (says_first[lane]),
        .says_last_o      (says_last[lane])
    );

    ib_decoder u_decoder (
        .clk_i,
        .step_i,
        .word_i    (reverse_q ? deskewed[Lanes-1-lane] : deskewed[lane]),
        .restart_i (shifted || reverse_q != reversed1_q),
        .link_up_i (up1_q),
        .symbols_o (symbols_o[lane]),
        .bad_word_o(bad_words[lane])
    );
  end

  ib_deskew u_deskew (
      .clk_i,
      .rst_i,
      .step_i,
      .word_i        (upright),
      .markers_i     (markers),
      .signal_i      (signal),
      .locked_i      (locked),
      .just_locked_i (just_locked),
      .word_o        (deskewed),
      .shifted_o     (shifted),
      .up_o          (up),
      .wide_o        (wide),
      .on_last_lane_o(on_last_lane)
  );

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      {up_o, wide_o, reversed_o} <= {up1_q, wide1_q, reversed1_q};
      {up1_q, wide1_q, reversed1_q} <= {up, wide, reverse_q};
      reverse_q <= !wide ? on_last_lane :
          override_i.force_order ? override_i.reversed : trained_reversed_q;
      // When no lane has a signal, the order is forgotten: the next cable may differ.
      if (says_last[0] || says_first[Lanes-1]) trained_reversed_q <= 1'b1;
      if (says_first[0] || says_last[Lanes-1] || (signal == '0 && !up)) trained_reversed_q <= 1'b0;
    end
    if (rst_i) begin
      trained_reversed_q <= 1'b0;
      up1_q <= 1'b0;
      up_o <= 1'b0;
    end
  end
endmodule
