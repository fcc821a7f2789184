// Finds out which of the trigger's expressions each event matches. It holds the match registers,
// and the two stages that they program:
//
// - Before the merge, each direction's `comparators` test words of a packet as its beats go by, and
//   its `pattern_search` looks for bytes at any offset.
// - After the merge, one `event_logic` combines those results with the event's flags. The event
//   first waits for the sequencer's `field_pairs`, which compare one field with another.
//
// The result of a pattern or of a pair takes the place of one comparator's.
module matcher
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned Inputs = Directions,
    parameter bit HasPatterns = 1'b1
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
    output words_t masks_o,  // For the extractors

    // After the merge. pairs_i comes PairLatency cycles after its event.
    input logic             valid_i,
    input event_t           event_i,
    input logic [Pairs-1:0] pairs_used_i,
    input logic [Pairs-1:0] pairs_i,

    // Three cycles after that.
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
  match_pattern_place_t [Patterns-1:0] pattern_places;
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
      .comparator_mask_o (masks_o),
      .patterns_i        (HasPatterns ? 4'(Patterns) : '0),
      .pattern_place_o   (pattern_places),
      .write_o           (write)
  );

  // The comparators that stand for each pattern.
  logic [Patterns-1:0][Comparators-1:0] on_pattern_q;
  logic searching_q;  // One of them is in use
  /* verilator lint_off UNUSEDSIGNAL */
  match_comparator_place_t written_place;
  /* verilator lint_on UNUSEDSIGNAL */

  assign written_place = $bits(written_place)'(write.entry);

  always_ff @(posedge clk_i) begin
    if (write.comparator_place) begin
      for (int i = 0; i < Patterns; i++) begin
        on_pattern_q[i][$clog2(Comparators)'(write.index)] <= written_place.patterns[i];
      end
    end
    searching_q <= HasPatterns && (on_pattern_q & {Patterns{Comparators'(comparators_used)}}) != '0;
  end

  // Direction 1 gets each write a cycle later. That keeps synthesis from merging the two copies of
  // the tables, so that each copy can be placed beside its own comparators.
  always_ff @(posedge clk_i) write_q <= write;

  for (genvar dir = Inputs; dir < Directions; dir++) begin : g_no_input
    logic unused;

    assign unused = ^{beat_valid_i[dir], layout_i[dir]};
    assign {hits_o[dir], hit_words_o[dir]} = '0;
  end

  for (genvar dir = 0; dir < Inputs; dir++) begin : g_direction
    logic [Comparators-1:0] hits;
    logic [Patterns-1:0] found;
    logic [8*PadBytes-1:0] carried_q;  // The last bytes of the beat before
    beat_data_t data;

    always_ff @(posedge clk_i) begin
      if (beat_valid_i[dir]) carried_q <= beat_i[dir].data[$high(data)-:8*PadBytes];
    end
    assign data = layout_i[dir].padded ? beat_data_t'({beat_i[dir].data, carried_q}) :
        beat_i[dir].data;

    always_comb begin
      logic [MaxComparators-1:0] replaced;
      replaced = '0;
      hits_o[dir] = MaxComparators'(hits);
      if (HasPatterns && searching_q) begin
        for (int i = 0; i < Patterns; i++) begin
          replaced = MaxComparators'(on_pattern_q[i]) & comparators_used;
          hits_o[dir] = found[i] ? hits_o[dir] | replaced : hits_o[dir] & ~replaced;
        end
      end
    end

    pattern_search u_patterns (
        .clk_i,
        .enable_i(searching_q),
        .places_i(pattern_places),
        .write_i (dir == 0 ? write : write_q),
        .valid_i (beat_valid_i[dir]),
        .first_i (beat_i[dir].first),
        .index_i (beat_i[dir].index),
        .data_i  (data),
        .layout_i(layout_i[dir]),
        .found_o (found)
    );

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
        .data_i  (data),
        .layout_i(layout_i[dir]),
        .hits_o  (hits),
        .words_o (hit_words_o[dir])
    );
  end

  // The wait for the pairs. A pair is false unless the packet has both of its words.
  logic [PairLatency-1:0] waiting_q;
  event_t waited;
  logic [MaxComparators-1:0] results;
  logic logic_busy;

  for (genvar i = 0; i < PairLatency; i++) begin : g_wait
    event_t event_q;

    if (i == 0) begin : g_first
      always_ff @(posedge clk_i) if (valid_i) event_q <= event_i;
    end else begin : g_later
      always_ff @(posedge clk_i) if (waiting_q[i-1]) event_q <= g_wait[i-1].event_q;
    end
  end

  always_ff @(posedge clk_i) waiting_q <= flush_i ? '0 : {waiting_q[PairLatency-2:0], valid_i};

  assign waited = g_wait[PairLatency-1].event_q;

  always_comb begin
    results = waited.detail;
    for (int i = 0; i < Pairs; i++) begin
      if (pairs_used_i[i]) results[2*i] &= results[2*i+1] && pairs_i[i];
    end
  end

  assign busy_o = valid_i || waiting_q != '0 || logic_busy;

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
      .valid_i     (waiting_q[PairLatency-1]),
      .event_i     (waited),
      .results_i   (results),
      .valid_o,
      .event_o,
      .matches_o,
      .busy_o      (logic_busy)
  );
endmodule
