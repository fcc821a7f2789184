// One direction of an InfiniBand link, from raw lane bits to checked beats for the engine.
// It keeps its lock between runs; only what follows the framer is flushed.
module ib_receiver
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic                           rx_clk_i,
    input code_t [Lanes-1:0][Symbols-1:0] rx_bits_i,
    input each_symbol_t       [Lanes-1:0] rx_signal_i,

    input logic              clk_i,
    input logic              rst_i,
    input logic              recording_i,
    input logic       [15:0] period_i,
    input fine_time_t        now_i,

    input  link_lanes_t override_i,
    output link_state_t state_o,

    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o,
    output logic    busy_o
);
  logic step, overrun, up, is_wide, reversed;
  lane_word_t crossed[Lanes];
  rate_e rate;
  logic [15:0] lead;
  each_lane_t inverted_lanes;
  symbols_t decoded[Lanes];

  logic framed_valid, queued_valid, queued_pop, geared_valid, filled_valid;
  framed_t framed;
  queued_t queued;
  beat_t geared, filled;
  logic queue_busy, gearbox_busy, bytes_busy, checker_busy;

  ib_clock_crossing u_clock (
      .rx_clk_i,
      .rx_bits_i,
      .rx_signal_i,
      .clk_i,
      .rst_i,
      .period_i,
      .valid_o  (step),
      .word_o   (crossed),
      .rate_o   (rate),
      .overrun_o(overrun),
      .lead_o   (lead)
  );

  ib_lanes u_lanes (
      .clk_i,
      .rst_i,
      .step_i    (step),
      .word_i    (crossed),
      .override_i,
      .symbols_o (decoded),
      .up_o      (up),
      .wide_o    (is_wide),
      .inverted_o(inverted_lanes),
      .reversed_o(reversed)
  );

  always_ff @(posedge clk_i) begin
    state_o <= '{reserved: '0, overrun: overrun, reversed: up && reversed,
                 inverted: up ? inverted_lanes : '0, rate: rate, wide: up && is_wide, up: up};
  end

  ib_framer u_framer (
      .clk_i,
      .rst_i,
      .step_i   (step),
      .symbols_i(decoded),
      .wide_i   (is_wide),
      .state_i  (state_o),
      .report_i (!recording_i),
      .valid_o  (framed_valid),
      .slots_o  (framed.slots),
      .codes_o  (framed.codes)
  );
  assign framed.time_ns =
      now_i.ns + ((time_t'(now_i.fraction) + time_t'(lead)) >> TimeFractionBits);

  ib_word_queue u_queue (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(framed_valid),
      .word_i (framed),
      .valid_o(queued_valid),
      .word_o (queued),
      .pop_i  (queued_pop),
      .busy_o (queue_busy)
  );

  ib_gearbox u_gearbox (
      .clk_i,
      .rst_i  (!recording_i),
      .rate_i (rate),
      .valid_i(queued_valid),
      .word_i (queued),
      .pop_o  (queued_pop),
      .ready_i,
      .valid_o(geared_valid),
      .beat_o (geared),
      .busy_o (gearbox_busy)
  );

  ib_byte_decoder u_bytes (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(geared_valid),
      .beat_i (geared),
      .valid_o(filled_valid),
      .beat_o (filled),
      .busy_o (bytes_busy)
  );

  ib_checker u_checker (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(filled_valid),
      .beat_i (filled),
      .valid_o,
      .beat_o,
      .layout_o,
      .busy_o (checker_busy)
  );

  assign busy_o = queue_busy || gearbox_busy || bytes_busy || checker_busy;
endmodule
