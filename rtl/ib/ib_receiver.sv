// One direction of an InfiniBand link, from raw lane bits to checked beats for the engine.
// ib_pkg defines the words that the modules use, and docs/internals/receiver.md gives an overview.
//
//   ib_clock_crossing -> ib_lanes -> ib_framer                           always run
//     -> ib_word_queue -> ib_gearbox -> ib_byte_decoder -> ib_checker    in reset unless recording
//
// So the receiver keeps its lock between runs, and each run starts with empty buffers.
module ib_receiver
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    // From the transceiver: a word in each cycle, and whether each ten bits of it had a signal
    input logic                                  rx_clk_i,
    input code_t        [Lanes-1:0][Symbols-1:0] rx_bits_i,
    input symbol_mask_t [Lanes-1:0]              rx_signal_i,

    input logic              clk_i,
    input logic              rst_i,
    input logic              recording_i,
    input logic       [15:0] period_i,     // Of clk_i, in 1/256 ns
    input fine_time_t        now_i,

    input  link_lanes_t override_i,  // Polarity and lane order, for a link that has trained already
    output link_state_t state_o,

    // ready_i lets a beat into the last stages, which cannot stall. So the beats that are in those
    // still come out after it falls.
    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o,
    output logic    busy_o     // An event has been framed, and has not come out in full
);
  // Each stage's outputs. Its ports say what they mean.
  logic step;
  lane_word_t crossed[Lanes];
  rate_e rate;
  logic overrun;
  logic [15:0] time_offset;

  symbols_t decoded[Lanes];
  logic up;
  logic is_wide;
  lane_mask_t inverted_lanes;
  logic reversed;

  logic framed_valid;
  framed_t framed;

  logic queued_valid;
  queued_t queued;
  logic queued_pop;

  logic geared_valid;
  beat_t geared;

  logic filled_valid;
  beat_t filled;

  logic [3:0] stages_busy;

  ib_clock_crossing u_crossing (
      .rx_clk_i,
      .rx_bits_i,
      .rx_signal_i,
      .clk_i,
      .rst_i,
      .period_i,
      .valid_o      (step),
      .word_o       (crossed),
      .rate_o       (rate),
      .overrun_o    (overrun),
      .time_offset_o(time_offset)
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
    state_o <= '{overrun: overrun, reversed: up && reversed, inverted: up ? inverted_lanes : '0,
                 rate: rate, wide: up && is_wide, up: up, obstacle: ObstacleNone, default: '0};
  end

  ib_framer u_framer (
      .clk_i,
      .rst_i,
      .step_i   (step),
      .symbols_i(decoded),
      .wide_i   (is_wide),
      .state_i  (state_o),
      .recording_i,
      .valid_o  (framed_valid),
      .slots_o  (framed.slots),
      .codes_o  (framed.codes)
  );
  assign framed.time_ns =
      now_i.ns + ((time_t'(now_i.fraction) + time_t'(time_offset)) >> TimeFractionBits);

  ib_word_queue u_queue (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(framed_valid),
      .word_i (framed),
      .valid_o(queued_valid),
      .word_o (queued),
      .pop_i  (queued_pop),
      .busy_o (stages_busy[0])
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
      .busy_o (stages_busy[1])
  );

  ib_byte_decoder u_bytes (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(geared_valid),
      .beat_i (geared),
      .valid_o(filled_valid),
      .beat_o (filled),
      .busy_o (stages_busy[2])
  );

  ib_checker u_checker (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(filled_valid),
      .beat_i (filled),
      .valid_o,
      .beat_o,
      .layout_o,
      .busy_o (stages_busy[3])
  );

  assign busy_o = stages_busy != '0;
endmodule
