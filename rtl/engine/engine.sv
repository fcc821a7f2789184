// The protocol-independent core of the analyzer. It takes the beats of two directions, puts their
// events in order of time, runs the trigger on them, and writes a stream of records.
//
//              +-> comparators -+
//   beats, x2 -+                v
//              +-----------> ingress --+
//                               :      +-> merge -> event_logic -> sequencer -> recorder -> records
//   pins, time -> control_events-------+                                           ^
//                               :..................... packet bodies ..............:
//
// Only a short description of each event goes down the pipeline. Its body stays in the ingress
// buffer until the recorder copies or frees it. The comparators and the event logic are in
// `matcher`. docs/internals/engine.md describes each stage.
//
// Each `ready` is a registered inverse of almost-full: it falls while its queue still has room for
// all that is on its way. Between runs, `flush` holds the whole pipeline in reset.
module engine
  import hw_pkg::*, engine_pkg::*;
#(
    // The trigger's capacities. The host reads them from the registers.
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys,  // In each table: 0, or a power of two from 4 to 8192
    // With one input, the front end sends both directions through it.
    parameter int unsigned Inputs = Directions,
    // A lean engine is for a small FPGA, and has one input. Its trigger has states, one counter and
    // one timer, but nothing that remembers or searches. Its registers say so.
    parameter bit Lean = 1'b0
) (
    input logic clk_i,
    input logic rst_i,

    // The match, sequencer and recorder registers. Other addresses read as zero.
    input  reg_request_t request_i,
    output logic [31:0]  read_data_o,

    // Time. A bench skips idle time with time_step_ns_i, and a board ties that to zero.
    input  logic [15:0] period_i,        // Of clk_i, in 1/256 ns
    input  time_t       time_step_ns_i,  // Extra time that passes in this cycle
    output time_t       wake_ns_o,       // A bench must not skip idle time past this
    output fine_time_t  now_o,           // Front ends take their timestamps from this

    // The run.
    output logic       clear_o,      // High in reset, and for one cycle before a run
    output run_state_e state_o,
    output logic       recording_o,  // Front ends are held in reset while this is low
    output logic       triggered_o,
    output logic       done_o,       // One cycle, when the run is over

    // Pins, which must be synchronous to clk_i.
    input  logic                      button_i,      // One cycle for each press
    input  logic                      trigger_in_i,  // One cycle for each edge
    input  logic                      stop_i,        // Ends the run
    input  logic [BreakoutInputs-1:0] ext_i,
    output logic [Outputs-1:0]        outputs_o,

    // The front end. Each direction sends its events in order of time, and every valid beat is
    // taken: up to ten more may come after ready_o falls. busy_i says that an event has its
    // timestamp but has not been sent completely. It must rise within three cycles of the stamp.
    input  logic [Directions-1:0] beat_valid_i,
    input  beat_t                 beat_i[Directions],
    input  layout_t               layout_i[Directions],
    input  logic [Directions-1:0] busy_i,
    output logic [Directions-1:0] ready_o,

    // The records. They go to a buffer of OutputGranules, and there is no back-pressure: the engine
    // writes only what fits. boundary_at_o and drained_i count granules since arming, and wrap.
    output row_count_t                      count_o,  // Granules in this cycle
    output row_t                            row_o,  // Granule n of the run is row_o[n % Banks]
    output logic                            boundary_o,  // A new segment starts at boundary_at_o
    output logic [$clog2(OutputGranules):0] boundary_at_o,
    input  logic [$clog2(OutputGranules):0] drained_i,  // Granules that have left the buffer
    input  logic                            bus_error_i,  // Ends the run at once
    input  logic                            bus_quiet_i,  // No bus transfer is open
    input  logic                            all_committed_i  // Every granule has reached memory
);
  // The merge's sources are the directions, and then control_events.
  localparam int unsigned Control = Directions;
  localparam int unsigned Sources = Directions + 1;

  if (BeatBytes != 16 && (BeatBytes != 64 || Lean)) begin : g_check
    $error("IBSCOPE_BEAT_BYTES must be 16 or 64, and a lean engine has only 16");
  end

  // Registers and run control.
  logic flush;     // No run is being recorded
  logic restart;   // The sequencer's clear_o
  logic locked_q;  // Settings and tables ignore writes
  logic record_sideband;
  logic button_command;
  logic stop_command;
  time_t duration_ns;
  logic [31:0] match_read_data;
  logic [31:0] sequencer_read_data;
  logic [31:0] recorder_read_data;

  // From the comparators to the ingress queues.
  logic [MaxComparators-1:0] hits[Directions];
  words_t hit_words[Directions];

  // From the sources to the merge.
  logic [Sources-1:0] source_valid;
  logic [Sources-1:0] source_busy;
  logic [Sources-1:0] source_busy_q;
  logic [Sources-1:0] source_pop;
  time_t source_ns[Sources];
  event_t source_event[Sources];
  words_t source_words[Sources];

  // From the merge to the event logic.
  logic merge_valid;
  logic merged_valid;  // The same, up to the end of the run
  logic ended_q;
  event_t merged_event;
  words_t merged_words;

  // From the matcher to the sequencer.
  logic sequencer_ready;
  logic matched_valid;
  event_t matched_event;
  logic [MaxEvents-1:0] event_matches;
  words_t masks;

  // From the sequencer back to the matcher: the comparisons of one field with another.
  logic [Pairs-1:0] pairs_used;
  logic [Pairs-1:0] pair_results;

  // From the sequencer to the recorder.
  logic recorder_ready;
  logic step_valid;
  step_t step;

  // The recorder's port to the ingress buffers.
  logic body_read;
  ingress_address_t body_address;
  logic [Banks-1:0] body_blank[Directions];
  row_t body_banks[Directions];
  granules_t body_free[Directions];

  // A time-out acts when a later event reaches the sequencer. On a quiet link there is none, so a
  // tick event is made once the deadline has passed and the pipeline is empty.
  logic merge_busy;
  logic matcher_busy;
  logic sequencer_busy;
  logic pipeline_empty;
  logic tick_q;
  time_t deadline_ns;

  assign recording_o = !flush;
  assign read_data_o = match_read_data | sequencer_read_data | recorder_read_data;
  assign pipeline_empty = !source_busy[Control] && !merge_busy && !matcher_busy && !sequencer_busy;

  always_ff @(posedge clk_i) begin
    source_busy_q <= source_busy;
    locked_q <= clear_o ? !rst_i : state_o != RunStateIdle;
    tick_q <= pipeline_empty && deadline_ns < now_o.ns;
    wake_ns_o <= pipeline_empty && source_busy == '0 ? deadline_ns : '0;

    // The trigger cannot be changed during a run.
    assert (flush || locked_q);
  end

  timebase u_timebase (
      .clk_i,
      .clear_i  (clear_o),
      .run_i    (!flush),
      .period_i,
      .step_ns_i(time_step_ns_i),
      .now_o
  );

  for (genvar dir = Inputs; dir < Directions; dir++) begin : g_no_input
    logic unused;

    assign unused = ^{busy_i[dir], source_pop[dir], hits[dir], hit_words[dir], body_blank[dir],
                      body_free[dir]};
    assign {ready_o[dir], source_valid[dir], source_busy[dir], source_ns[dir]} = '0;
    assign {source_event[dir], source_words[dir], body_banks[dir]} = '0;
  end

  for (genvar dir = 0; dir < Inputs; dir++) begin : g_direction
    logic ingress_busy;

    ingress #(
        .Dir (1'(dir)),
        .Lean(Lean)
    ) u_ingress (
        .clk_i,
        .rst_i            (flush),
        .record_sideband_i(record_sideband),
        .beat_valid_i     (beat_valid_i[dir] && !layout_i[dir].preview),
        .beat_i           (beat_i[dir]),
        .ready_o          (ready_o[dir]),
        .hits_i           (hits[dir]),
        .words_i          (hit_words[dir]),
        .event_valid_o    (source_valid[dir]),
        .event_ns_o       (source_ns[dir]),
        .event_pop_i      (source_pop[dir]),
        .event_o          (source_event[dir]),
        .words_o          (source_words[dir]),
        .busy_o           (ingress_busy),
        .read_i           (body_read),
        .blank_i          (body_blank[dir]),
        .read_address_i   (body_address),
        .read_banks_o     (body_banks[dir]),
        .free_i           (body_free[dir])
    );

    assign source_busy[dir] = busy_i[dir] || ingress_busy;
  end

  control_events u_control (
      .clk_i,
      .rst_i         (flush),
      .now_ns_i      (now_o.ns),
      .duration_ns_i (duration_ns),
      .button_i      (button_i || button_command),
      .trigger_in_i,
      .ext_i,
      .tick_i        (tick_q),
      .stop_command_i(stop_command),
      .stop_pin_i    (stop_i),
      .event_valid_o (source_valid[Control]),
      .event_ns_o    (source_ns[Control]),
      .event_pop_i   (source_pop[Control]),
      .event_o       (source_event[Control]),
      .busy_o        (source_busy[Control])
  );

  assign source_words[Control] = 'x;  // Only packets have words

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
      .valid_o  (merge_valid),
      .event_o  (merged_event),
      .words_o  (merged_words),
      .busy_o   (merge_busy)
  );

  // The link goes on until the recorder has seen the end. The trigger must not count that.
  assign merged_valid = merge_valid && !ended_q;

  always_ff @(posedge clk_i) begin
    ended_q <= !flush && (ended_q || (merge_valid && merged_event.kind == KindEnd));
  end

  matcher #(
      .Comparators(Comparators),
      .Gates      (Gates),
      .Terms      (Terms),
      .Events     (Events),
      .Inputs     (Inputs),
      .HasPatterns(!Lean)
  ) u_matcher (
      .clk_i,
      .rst_i,
      .flush_i     (flush),
      .request_i,
      .locked_i    (locked_q),
      .read_data_o (match_read_data),
      .beat_valid_i,
      .beat_i,
      .layout_i,
      .hits_o      (hits),
      .hit_words_o (hit_words),
      .valid_i     (merged_valid),
      .event_i     (merged_event),
      .masks_o     (masks),
      .pairs_used_i(pairs_used),
      .pairs_i     (pair_results),
      .valid_o     (matched_valid),
      .event_o     (matched_event),
      .matches_o   (event_matches),
      .busy_o      (matcher_busy)
  );

  sequencer #(
      .Words (Comparators < Extractors ? Comparators : Extractors),
      .States(States),
      .Tables(Keys == 0 || Lean ? 0 : Tables),
      .Keys  (Lean ? 0 : Keys),
      .Lean  (Lean)
  ) u_sequencer (
      .clk_i,
      .rst_i,
      .clear_i      (restart),
      .flush_i      (flush),
      .request_i,
      .locked_i     (locked_q),
      .read_data_o  (sequencer_read_data),
      .words_valid_i(merged_valid),
      .words_i      (merged_words),
      .masks_i      (masks),
      .words_dir_i  (merged_event.dir),
      .words_ext_i  (merged_event.ext),
      .pairs_used_o (pairs_used),
      .pairs_o      (pair_results),
      .valid_i      (matched_valid),
      .event_i      (matched_event),
      .matches_i    (event_matches),
      .ready_o      (sequencer_ready),
      .busy_o       (sequencer_busy),
      .deadline_ns_o(deadline_ns),
      .ready_i      (recorder_ready),
      .valid_o      (step_valid),
      .step_o       (step),
      .outputs_o
  );

  recorder #(
      .Lean(Lean)
  ) u_recorder (
      .clk_i,
      .rst_i,
      .request_i,
      .read_data_o      (recorder_read_data),
      .button_command_o (button_command),
      .stop_command_o   (stop_command),
      .record_sideband_o(record_sideband),
      .duration_ns_o    (duration_ns),
      .now_ns_i         (now_o.ns),
      .clear_o,
      .restart_o        (restart),
      .flush_o          (flush),
      .state_o,
      .triggered_o,
      .done_o,
      .valid_i          (step_valid),
      .step_i           (step),
      .ready_o          (recorder_ready),
      .read_o           (body_read),
      .blank_o          (body_blank),
      .read_address_o   (body_address),
      .read_banks_i     (body_banks),
      .free_o           (body_free),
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
