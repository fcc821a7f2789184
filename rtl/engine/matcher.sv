// The match tables, and the two places that use them: comparators on each direction's beats, and
// event logic on the merged events.
module matcher
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents
) (
    input logic clk_i,
    input logic rst_i,
    input logic flush_i,

    input  reg_request_t        request_i,
    input  logic                locked_i,
    output logic         [31:0] read_data_o,

    input  logic    [    Directions-1:0] beat_valid_i,
    // Comparators have no use for a beat's time, errors and codes.
    /* verilator lint_off UNUSEDSIGNAL */
    input  beat_t                        beat_i      [Directions],
    /* verilator lint_on UNUSEDSIGNAL */
    input  layout_t                      layout_i    [Directions],
    output logic    [MaxComparators-1:0] hits_o      [Directions],
    output words_t                       hit_words_o [Directions],

    input  logic                   valid_i,
    input  event_t                 event_i,
    input  words_t                 words_i,
    output logic                   valid_o,
    output event_t                 event_o,
    output words_t                 words_o,
    output logic   [MaxEvents-1:0] matches_o,
    output logic                   busy_o
);
  logic [31:0] comparators_used, gates_used, terms_used;
  match_comparator_place_t [Comparators-1:0] place;
  logic [Comparators-1:0][31:0] mask, low, high;
  logic [Gates-1:0][MaxComparators-1:0] gate_comparators_set, gate_comparators_clear;
  logic [Terms-1:0][MaxComparators-1:0] term_comparators_set, term_comparators_clear;
  event_flags_t [Gates-1:0] gate_flags_set, gate_flags_clear;
  event_flags_t [Terms-1:0] term_flags_set, term_flags_clear;
  logic [Terms-1:0][MaxGates-1:0] term_gates_set, term_gates_clear;
  logic [Events-1:0][MaxTerms-1:0] event_terms;
  logic [Events-1:0][FlagKinds-1:0] event_kinds;

  match_registers #(
      .Comparators(Comparators),
      .Gates(Gates),
      .Terms(Terms),
      .Events(Events)
  ) u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i,
      .read_data_o,
      .comparators_used_o      (comparators_used),
      .gates_used_o            (gates_used),
      .terms_used_o            (terms_used),
      .comparator_place_o      (place),
      .comparator_mask_o       (mask),
      .comparator_low_o        (low),
      .comparator_high_o       (high),
      .gate_comparators_set_o  (gate_comparators_set),
      .gate_comparators_clear_o(gate_comparators_clear),
      .gate_flags_set_o        (gate_flags_set),
      .gate_flags_clear_o      (gate_flags_clear),
      .term_comparators_set_o  (term_comparators_set),
      .term_comparators_clear_o(term_comparators_clear),
      .term_flags_set_o        (term_flags_set),
      .term_flags_clear_o      (term_flags_clear),
      .term_gates_set_o        (term_gates_set),
      .term_gates_clear_o      (term_gates_clear),
      .event_terms_o           (event_terms),
      .event_kinds_o           (event_kinds)
  );

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    comparators #(
        .Comparators(Comparators)
    ) u_comparators (
        .clk_i,
        .used_i  (comparators_used),
        .place_i (place),
        .mask_i  (mask),
        .low_i   (low),
        .high_i  (high),
        .valid_i (beat_valid_i[dir]),
        .first_i (beat_i[dir].first),
        .last_i  (beat_i[dir].last),
        .index_i (beat_i[dir].index),
        .length_i(beat_i[dir].length),
        .data_i  (beat_i[dir].data),
        .layout_i(layout_i[dir]),
        .hits_o  (hits_o[dir]),
        .words_o (hit_words_o[dir])
    );
  end

  event_logic #(
      .Gates (Gates),
      .Terms (Terms),
      .Events(Events)
  ) u_event_logic (
      .clk_i,
      .rst_i                   (flush_i),
      .gates_used_i            (gates_used),
      .terms_used_i            (terms_used),
      .gate_comparators_set_i  (gate_comparators_set),
      .gate_comparators_clear_i(gate_comparators_clear),
      .gate_flags_set_i        (gate_flags_set),
      .gate_flags_clear_i      (gate_flags_clear),
      .term_comparators_set_i  (term_comparators_set),
      .term_comparators_clear_i(term_comparators_clear),
      .term_flags_set_i        (term_flags_set),
      .term_flags_clear_i      (term_flags_clear),
      .term_gates_set_i        (term_gates_set),
      .term_gates_clear_i      (term_gates_clear),
      .event_terms_i           (event_terms),
      .event_kinds_i           (event_kinds),
      .valid_i,
      .event_i,
      .words_i,
      .valid_o,
      .event_o,
      .words_o,
      .matches_o,
      .busy_o
  );
endmodule
