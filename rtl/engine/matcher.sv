// The match registers, and the two places that use them: comparators on each direction's beats, and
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

    input  words_t words_i,  // Of the merged event
    output words_t words_o,  // The same, masked

    input  logic                   valid_i,
    input  event_t                 event_i,
    output logic                   valid_o,
    output event_t                 event_o,
    output logic   [MaxEvents-1:0] matches_o,
    output logic                   busy_o
);
  /* verilator lint_off UNUSEDSIGNAL */
  logic [31:0] comparators_used, gates_used, terms_used;  // An image may have fewer
  /* verilator lint_on UNUSEDSIGNAL */
  match_write_t write, late_write_q;
  words_t masks;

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
      .comparators_used_o(comparators_used),
      .gates_used_o      (gates_used),
      .terms_used_o      (terms_used),
      .comparator_mask_o (masks),
      .write_o           (write)
  );

  assign words_o = words_i & masks;

  // So that synthesis cannot merge the directions' tables, and each lies beside its comparators.
  always_ff @(posedge clk_i) late_write_q <= write;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic [Comparators-1:0] hits;

    assign hits_o[dir] = MaxComparators'(hits);

    comparators #(
        .Comparators(Comparators)
    ) u_comparators (
        .clk_i,
        .used_i  (comparators_used),
        .write_i (dir == 0 ? write : late_write_q),
        .valid_i (beat_valid_i[dir]),
        .first_i (beat_i[dir].first),
        .last_i  (beat_i[dir].last),
        .index_i (beat_i[dir].index),
        .length_i(beat_i[dir].length),
        .data_i  (beat_i[dir].data),
        .layout_i(layout_i[dir]),
        .hits_o  (hits),
        .words_o (hit_words_o[dir])
    );
  end

  event_logic #(
      .Gates (Gates),
      .Terms (Terms),
      .Events(Events)
  ) u_event_logic (
      .clk_i,
      .rst_i       (flush_i),
      .gates_used_i(Gates'(gates_used)),
      .terms_used_i(Terms'(terms_used)),
      .write_i     (write),
      .valid_i,
      .event_i,
      .valid_o,
      .event_o,
      .matches_o,
      .busy_o
  );
endmodule
