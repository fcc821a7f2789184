// Finds out which of the trigger's expressions each event matches. It holds the match registers,
// and the two stages that they program:
//
// - Before the merge, each direction's `comparators` test words of a packet as its beats go by.
// - After the merge, one `event_logic` combines those results with the event's flags.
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
    input logic flush_i,  // No run is being recorded

    input  reg_request_t request_i,
    input  logic         locked_i,  // Settings and tables ignore writes
    output logic [31:0]  read_data_o,

    // Before the merge. The results come ComparatorLatency cycles after a packet's last beat.
    input  logic [Directions-1:0] beat_valid_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  beat_t beat_i[Directions],  // Only its data and its position are used
    /* verilator lint_on UNUSEDSIGNAL */
    input  layout_t layout_i[Directions],
    output logic [MaxComparators-1:0] hits_o[Directions],
    output words_t hit_words_o[Directions],

    // After the merge. words_o is words_i with the comparators' masks applied, in the same cycle.
    input  logic   valid_i,
    input  event_t event_i,
    input  words_t words_i,
    output words_t words_o,

    // Three cycles after valid_i.
    output logic                 valid_o,
    output event_t               event_o,
    output logic [MaxEvents-1:0] matches_o,  // One bit for each expression
    output logic                 busy_o
);
  // A build with smaller capacities does not use the upper bits.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [31:0] comparators_used;
  logic [31:0] gates_used;
  logic [31:0] terms_used;
  /* verilator lint_on UNUSEDSIGNAL */
  words_t masks;
  match_write_t write;  // A write to one of the tables, which their readers hold
  match_write_t write_q;

  match_registers #(
      .Comparators(Comparators),
      .Gates      (Gates),
      .Terms      (Terms),
      .Events     (Events)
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

  // Direction 1 gets each write a cycle later. That keeps synthesis from merging the two copies of
  // the tables, so that each copy can be placed beside its own comparators.
  always_ff @(posedge clk_i) write_q <= write;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic [Comparators-1:0] hits;

    assign hits_o[dir] = MaxComparators'(hits);

    comparators #(
        .Comparators(Comparators)
    ) u_comparators (
        .clk_i,
        .used_i  (comparators_used),
        .write_i (dir == 0 ? write : write_q),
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
