// From the front ends' beats to a stream of records: match, merge, sequence, record.
// It knows no protocol.
module engine
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic rst_i,

    input  reg_request_t        request_i,
    output logic         [31:0] read_data_o,

    input  logic       [15:0] period_i,
    input  time_t             time_step_ns_i,
    output time_t             wake_ns_o,       // A time step must not carry the clock past this
    output fine_time_t        now_o,
    output logic              clear_o,         // A run is about to start
    output run_state_e        state_o,
    output logic              recording_o,
    output logic              triggered_o,
    output logic              done_o,

    input  logic                      button_i,      // One cycle per press
    input  logic                      trigger_in_i,  // One cycle per edge
    input  logic                      stop_i,
    input  logic [BreakoutInputs-1:0] ext_i,
    output logic [       Outputs-1:0] outputs_o,

    input  logic    [Directions-1:0] beat_valid_i,
    input  beat_t                    beat_i      [Directions],
    input  layout_t                  layout_i    [Directions],
    input  logic    [Directions-1:0] busy_i,                    // A beat is on its way
    output logic    [Directions-1:0] ready_o,

    // Records, up to four granules a cycle: granule n of the run is row_o[n % 4]. The buffer that
    // takes them holds OutputGranules.
    output logic [                     2:0] count_o,
    output row_t                            row_o,
    output logic                            boundary_o,      // A segment starts at boundary_at_o
    output logic [$clog2(OutputGranules):0] boundary_at_o,
    input  logic [$clog2(OutputGranules):0] drained_i,
    input  logic                            bus_error_i,
    input  logic                            bus_quiet_i,
    input  logic                            all_committed_i
);
  localparam int unsigned Control = Directions;
  localparam int unsigned Sources = Directions + 1;

  logic flush, locked_q;
  logic [31:0] match_read_data, sequencer_read_data, recorder_read_data;
  // The recorder itself acts on arm and cancel.
  /* verilator lint_off UNUSEDSIGNAL */
  recorder_command_t command;
  /* verilator lint_on UNUSEDSIGNAL */
  logic codes;
  time_t duration_ns, deadline_ns;

  logic [MaxComparators-1:0] hits[Directions];
  logic [Sources-1:0] source_valid, source_busy, source_busy_q, source_pop;
  time_t source_ns[Sources];
  event_t source_event[Sources];
  words_t hit_words[Directions], source_words[Sources], merged_words, masked_words;
  logic merged_valid, matched_valid, step_valid, sequencer_ready, recorder_ready;
  logic merge_busy, matcher_busy, sequencer_busy, idle, wake_q;
  event_t merged, matched;
  logic [MaxEvents-1:0] event_matches;
  step_t step;

  logic body_read;
  logic [Banks-1:0] body_blank[Directions];
  logic [$clog2(IngressGranules)-1:0] body_address;
  row_t body_banks[Directions];
  granules_t body_free[Directions];

  assign recording_o = !flush;
  assign read_data_o = match_read_data | sequencer_read_data | recorder_read_data;

  timebase u_timebase (
      .clk_i,
      .clear_i  (clear_o),
      .run_i    (!flush),
      .period_i,
      .step_ns_i(time_step_ns_i),
      .now_o
  );

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic queue_busy;

    ingress #(
        .Dir(1'(dir))
    ) u_ingress (
        .clk_i,
        .rst_i         (flush),
        .codes_i       (codes),
        .beat_valid_i  (beat_valid_i[dir]),
        .beat_i        (beat_i[dir]),
        .ready_o       (ready_o[dir]),
        .hits_i        (hits[dir]),
        .words_i       (hit_words[dir]),
        .event_valid_o (source_valid[dir]),
        .event_ns_o    (source_ns[dir]),
        .event_o       (source_event[dir]),
        .words_o       (source_words[dir]),
        .event_pop_i   (source_pop[dir]),
        .busy_o        (queue_busy),
        .read_i        (body_read),
        .blank_i       (body_blank[dir]),
        .read_address_i(body_address),
        .read_banks_o  (body_banks[dir]),
        .free_i        (body_free[dir])
    );
    assign source_busy[dir] = busy_i[dir] || queue_busy;
  end

  control_events u_control (
      .clk_i,
      .rst_i          (flush),
      .now_ns_i       (now_o.ns),
      .duration_ns_i  (duration_ns),
      .button_i       (button_i || command.button),
      .trigger_in_i,
      .ext_i,
      .wake_i         (wake_q),
      .stop_command_i (command.stop),
      .stop_external_i(stop_i),
      .event_valid_o  (source_valid[Control]),
      .event_ns_o     (source_ns[Control]),
      .event_o        (source_event[Control]),
      .event_pop_i    (source_pop[Control]),
      .busy_o         (source_busy[Control])
  );

  assign source_words[Control] = 'x;
  assign idle = !source_busy[Control] && !merge_busy && !matcher_busy && !sequencer_busy;

  always_ff @(posedge clk_i) begin
    source_busy_q <= source_busy;
    locked_q <= clear_o ? !rst_i : state_o != RunStateIdle;
    wake_q <= idle && deadline_ns < now_o.ns;
    wake_ns_o <= idle && source_busy == '0 ? deadline_ns : '0;
  end

  merge #(
      .Sources(Sources)
  ) u_merge (
      .clk_i,
      .rst_i    (flush),
      .valid_i  (source_valid),
      .busy_i   (source_busy_q),
      .time_ns_i(source_ns),
      .pop_o    (source_pop),
      .event_i  (source_event),
      .words_i  (source_words),
      .ready_i  (sequencer_ready),
      .valid_o  (merged_valid),
      .event_o  (merged),
      .words_o  (merged_words),
      .busy_o   (merge_busy)
  );

  matcher #(
      .Comparators(Comparators),
      .Gates      (Gates),
      .Terms      (Terms),
      .Events     (Events)
  ) u_matcher (
      .clk_i,
      .rst_i,
      .flush_i    (flush),
      .request_i,
      .locked_i   (locked_q),
      .read_data_o(match_read_data),
      .beat_valid_i,
      .beat_i,
      .layout_i,
      .hits_o     (hits),
      .hit_words_o(hit_words),
      .words_i    (merged_words),
      .words_o    (masked_words),
      .valid_i    (merged_valid),
      .event_i    (merged),
      .valid_o    (matched_valid),
      .event_o    (matched),
      .matches_o  (event_matches),
      .busy_o     (matcher_busy)
  );

  sequencer #(
      .States(States)
  ) u_sequencer (
      .clk_i,
      .rst_i,
      .clear_i      (clear_o),
      .flush_i      (flush),
      .request_i,
      .locked_i     (locked_q),
      .read_data_o  (sequencer_read_data),
      .words_valid_i(merged_valid),
      .words_i      (masked_words),
      .valid_i      (matched_valid),
      .event_i      (matched),
      .matches_i    (event_matches),
      .ready_o      (sequencer_ready),
      .busy_o       (sequencer_busy),
      .deadline_ns_o(deadline_ns),
      .ready_i      (recorder_ready),
      .valid_o      (step_valid),
      .step_o       (step),
      .outputs_o
  );

  recorder u_recorder (
      .clk_i,
      .rst_i,
      .request_i,
      .read_data_o   (recorder_read_data),
      .now_ns_i      (now_o.ns),
      .command_o     (command),
      .codes_o       (codes),
      .duration_ns_o (duration_ns),
      .clear_o,
      .state_o,
      .flush_o       (flush),
      .triggered_o,
      .done_o,
      .valid_i       (step_valid),
      .step_i        (step),
      .ready_o       (recorder_ready),
      .read_o        (body_read),
      .blank_o       (body_blank),
      .read_address_o(body_address),
      .read_banks_i  (body_banks),
      .free_o        (body_free),
      .count_o,
      .row_o,
      .boundary_o,
      .boundary_at_o,
      .drained_i,
      .bus_error_i,
      .bus_quiet_i,
      .all_committed_i
  );
endmodule
