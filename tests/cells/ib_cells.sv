// Three parts of the InfiniBand receiver, side by side: an aligner, the deskew, and the framer with
// the queue and the gearbox behind it.
module ib_cells
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    // The aligner has lane 0 of word_i and locked_i.
    input  lane_word_t   word_i   [Lanes],
    input  symbol_mask_t markers_i[Lanes],
    input  lane_mask_t   signal_i,
    input  lane_mask_t   locked_i,
    input  lane_mask_t   just_locked_i,
    output lane_word_t   aligned_o,
    output logic         moved_o,
    output lane_word_t   deskewed_o[Lanes],
    output logic         shifted_o,
    output logic         up_o,
    output logic         wide_o,
    output logic         on_last_lane_o,

    input  raw_code_t codes_i  [Lanes][Symbols],
    input  logic      present_i[Lanes][Symbols],
    input  logic      wide_i,
    input  logic      recording_i,
    input  time_t     time_ns_i,  // Of the word that leaves the framer
    input  logic      ready_i,
    output logic      valid_o,
    output logic      busy_o,
    output logic      first_o,
    output logic      last_o,
    output logic      discard_o,
    output kind_e     kind_o,
    output errors_t   errors_o,
    output length_t   length_o,
    output time_t     time_ns_o,
    output raw_code_t codes_o[GranuleBytes]
);
  ib_aligner u_aligner (
      .clk_i, .rst_i, .step_i, .word_i(word_i[0]), .locked_i(locked_i[0]), .word_o(aligned_o),
      .moved_o);

  ib_deskew u_deskew (.word_o(deskewed_o), .*);

  symbols_t symbols[Lanes];
  framed_t framed;
  queued_t queued;
  beat_t beat;
  logic framed_valid, queued_valid, pop, queue_busy, gearbox_busy;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    for (genvar i = 0; i < Symbols; i++) begin : g_symbol
      raw_code_t raw;
      code_facts_t facts;
      assign raw = codes_i[lane][i];
      assign facts = CodeFacts[raw.code];
      assign symbols[lane][i] = '{code: raw.code, code_error: raw.code_error,
                                  disparity_error: raw.disparity_error, present: present_i[lane][i],
                                  means: present_i[lane][i] ? facts.means : '0, spare: '0};
    end
  end

  ib_framer u_framer (
      .clk_i, .rst_i, .step_i, .symbols_i(symbols), .wide_i, .state_i('0), .recording_i,
      .valid_o(framed_valid), .slots_o(framed.slots), .codes_o(framed.codes));
  assign framed.time_ns = time_ns_i;

  ib_word_queue u_queue (
      .clk_i, .rst_i(!recording_i), .valid_i(framed_valid), .word_i(framed),
      .valid_o(queued_valid), .word_o(queued), .pop_i(pop), .busy_o(queue_busy));

  ib_gearbox u_gearbox (
      .clk_i, .rst_i(!recording_i), .rate_i(RateSdr), .valid_i(queued_valid), .word_i(queued),
      .pop_o(pop), .ready_i, .valid_o, .beat_o(beat), .busy_o(gearbox_busy));

  assign busy_o = queue_busy || gearbox_busy;
  assign {first_o, last_o, discard_o} = {beat.first, beat.last, beat.discard};
  assign kind_o = beat.kind;
  assign {errors_o, length_o, time_ns_o} = {beat.errors, beat.length, beat.time_ns};
  always_comb for (int i = 0; i < GranuleBytes; i++) codes_o[i] = beat.sideband[i];
endmodule
