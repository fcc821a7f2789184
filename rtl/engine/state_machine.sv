// The trigger's state machine. In each cycle it takes one step, for an event or for a time-out. A
// step chooses the next state, and has an effect on the trigger's counters, timers and values. A
// value is a field remembered from an earlier packet. The fields of the present one are `numbers`.
//
// The loop from the state register back to itself is the longest path of the design, so a step is
// spread over three cycles, and only the second is in the loop.
//
//   stage    event is in  does
//   Prepare  event_i      Compares its numbers with the values, and finds how long each timer ran
//   Decide   decide_q     Checks for time-outs, chooses the step, and loads the state register
//   Apply    event_o      Changes the counters, values and timers, and reports the step
//
// The event in Decide must see the effect of the step in Apply, which is not stored yet. So each
// test is worked out for every effect that the step could have, and effect_q selects the result.
//
// A time-out acts just before the first event that is later than its deadline. (On a quiet link,
// the engine sends a tick event once deadline_ns_o has passed.) That event is held up: it waits in
// event_o while the time-out is decided, and is then decided again. Here, B is such an event:
//
//   cycle     0       1        2         3         4
//   phase     Stream  Stream   TimeOut   Retry     Stream
//   decide_q  A       B        C         C         C
//   event_o           A        B         B         B
//   decides   A       nothing  time-out  B         C
//   applies           A        nothing   time-out  B
//
// A trigger such as `A then B within 20ns` can time out after every packet, and those two extra
// cycles would then lose packets on a full link. So the host may mark one time-out of each state as
// quick, if it only restarts the trigger or changes state, and leads to a state without time-outs.
// Each event is decided both in the present state and in that one, and the second result is used if
// the quick time-out alone is due. It then costs no cycle, and does not show on timed_out_o.
//
// The key tables are outside this module, and follow its stages. A keyed timer knows its oldest
// entry only some cycles after a change. An event that is held up before then waits in the phase
// Settle, and is then decided again.
module state_machine
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter bit Lean = 1'b0  // It has fewer counters and timers, and no time-out is quick
) (
    input logic clk_i,
    input logic clear_i,  // Restarts the machine for a new run
    input logic flush_i,  // Discards the events inside

    // The trigger's program: the host's writes to its tables, and its settings. trigger_values,
    // trigger_counters and sliding_window explain the last five.
    input sequencer_write_t                           write_i,
    input sequencer_options_t                         options_i,
    input extractor_number_t [Values-1:0]             bypass_sources_i,
    input sequencer_extractor_t [Extractors-1:0]      extractor_i,
    input sequencer_counter_test_t [CounterTests-1:0] counter_test_i,
    input logic [CounterTests-1:0][31:0]              counter_test_number_i,
    input sequencer_window_t [Windows-1:0]            window_i,

    // The event in Prepare.
    input  logic           valid_i,
    input  matched_event_t event_i,
    input  fields_t        fields_i,
    output logic           pop_o,

    // The key tables.
    output logic                 streaming_o,    // The phase is Stream
    output logic                 waiting_o,      // It is TimeOut or Settle
    output logic                 retrying_o,     // It is Retry
    output match_t               match_o,        // Of the event in Decide
    input  table_actions_t       deferred_i,     // What it does, if it is a PassChange
    output table_actions_t       tables_o,       // What the step in Apply does
    output logic                 disarms_o,      // A lost entry may have made that step wrong
    input  oldest_t [Timers-1:0] oldest_i,
    input  prepared_tests_t [KeyTables-1:0] prepared_i,

    // The step in Apply. Events that are already inside still come out after ready_i falls.
    input  logic           ready_i,
    output logic           took_event_o,   // It is the step for event_o
    output logic           took_branch_o,  // With took_event_o: the branch in row_o acts
    output logic           timed_out_o,    // It is the step for the time-out in row_o
    output table_row_t     row_o,          // {state, branch} or {state, timer}
    output matched_event_t event_o,
    output time_t          time_ns_o,      // When the event began, or when the time-out acts

    output logic busy_o,  // An event is inside, or deadline_ns_o is not up to date
    output time_t deadline_ns_o,  // The next time-out's deadline, or all ones if there is none
    output state_number_t state_o,
    output logic [Counters-1:0][31:0] counters_o,
    output logic [States-1:0][31:0] entries_o  // How often each state was entered
);
  // Each of the four signals below has a flip-flop of its own. `streaming` enables thousands of
  // others, which makes its wires slow. So logic with little time uses the other three.
  typedef enum logic [3:0] {
    PhaseStream = 4'b0001,   // Decides decide_q, and moves all events on by one stage
    PhaseSettle = 4'b0010,   // Waits until the keyed timers know their oldest entries
    PhaseTimeOut = 4'b0110,  // Decides the earliest time-out, as soon as ready_i is high
    PhaseRetry = 4'b1000     // Decides the event in event_o, which a time-out had held up
  } phase_e;

  phase_e phase_q;
  logic streaming;
  logic waiting;  // The event in event_o is held up
  logic timing_out;
  logic retrying;
  logic deciding_q;  // An event is in Decide

  logic decide_valid_q;  // decide_q holds an event
  logic apply_valid_q;  // event_o holds an event
  matched_event_t decide_q;
  match_t match_q;     // A copy from the event in Decide, to keep a multiplexer out of the loop

  state_t state_q;
  effect_t effect_q;       // The effect of the step in Apply, or zero if there is none
  logic cleared_q;         // The step in Apply is the restart that clear_i asked for
  logic deadline_stale_q;  // deadline_ns_o does not show the last step yet
  logic timers_busy;       // Nor does it show the keyed timers' last changes

  assign {retrying, timing_out, waiting, streaming} = phase_q;
  assign pop_o =
      valid_i && ready_i && !waiting && !retrying && !(decide_valid_q && decide_q.needs_bubble);
  assign busy_o = decide_valid_q || apply_valid_q || cleared_q || deadline_stale_q || timers_busy;
  assign state_o = state_q.number;
  assign streaming_o = streaming;
  assign waiting_o = waiting;
  assign retrying_o = retrying;
  assign match_o = match_q;
  assign tables_o = effect_q.tables;

  // Timers.

  logic [Timers-1:0] elapsed;
  logic [Timers-1:0] due;          // The state's time-outs that come before the event in Decide
  logic [Timers-1:0] quick_timer;  // The one that is quick, if any
  logic settled;
  logic settling;
  logic earliest_timer;
  time_t earliest_ns;
  time_t event_ns;                 // The time of the event in Decide
  time_t step_ns;                  // The time of the step in Decide, which may be a time-out
  time_t next_event_ns;            // The time of the event that is in Decide in the next cycle

  assign event_ns = retrying ? event_o.evt.time_ns : decide_q.evt.time_ns;
  assign step_ns = timing_out ? earliest_ns : event_ns;
  // This is wrong when an event is held up, but then the next cycle decides no event.
  assign next_event_ns = waiting ? event_o.evt.time_ns :
      retrying ? decide_q.evt.time_ns : event_i.evt.time_ns;
  // No time-out comes between a step and its deferred changes.
  assign due = match_q.pass == PassChange ? '0 : elapsed;

  trigger_timers #(
      .States(States),
      .Lean  (Lean)
  ) u_timers (
      .clk_i,
      .write_i,
      .state_i        (state_q.number),
      .applying_i     (took_event_o || timed_out_o || cleared_q),
      .applied_ns_i   (time_ns_o),
      .stop_i         (effect_q.stop),
      .start_i        (effect_q.start),
      .keyed_i        (options_i.keyed_timers),
      .changing_i     (options_i.keyed_timers &
                       Timers'(tables_o.wipe | tables_o.change | tables_o.forget)),
      .oldest_i,
      .settled_o      (settled),
      .settling_o     (settling),
      .busy_o         (timers_busy),
      .step_ns_i      (step_ns),
      .next_event_ns_i(next_event_ns),
      .due_o          (elapsed),
      .quick_o        (quick_timer),
      .earliest_o     (earliest_timer),
      .earliest_ns_o  (earliest_ns),
      .deadline_ns_o
  );

  // Tests on values, counters and entries. The `quick` ones hold if that time-out comes first.

  logic [Extractors-1:0] value_tests;
  logic [CounterTests-1:0] counter_tests;
  logic [CounterTests-1:0] quick_counter_tests;
  logic [Branches-1:0] last_repeat;  // One more match completes the branch's `N times`
  logic [Branches-1:0] quick_last_repeat;
  counters_plus_two_t counters_plus_two;

  trigger_values u_values (
      .clk_i,
      .enable_i        (options_i.tests_used),
      .extractor_i,
      .bypass_sources_i,
      .advance_i       (streaming),
      .retrying_i      (retrying),
      .numbers_i       (fields_i.numbers),
      .present_i       (fields_i.present),
      .forget_i        (effect_q.forget),
      .remember_i      (effect_q.remember),
      .sources_i       (effect_q.sources),
      .passed_o        (value_tests)
  );

  trigger_counters u_counters (
      .clk_i,
      .enable_i        (options_i.tests_used),
      .test_i          (counter_test_i),
      .number_i        (counter_test_number_i),
      .entry_counters_i(options_i.entry_counters),
      .clear_i         (effect_q.clear),
      .count_i         (effect_q.count),
      .deciding_i      (deciding_q),
      .quick_restarts_i(state_q.quick_restarts),
      .passed_o        (counter_tests),
      .quick_passed_o  (quick_counter_tests),
      .plus_two_o      (counters_plus_two),
      .counters_o
  );

  entry_results_t entry_results;

  entry_tests #(
      .Tables(Tables)
  ) u_entry_tests (
      .clk_i,
      .used_i   (options_i.tables_used),
      .prepared_i,
      .pass_i   (match_q.pass),
      .actions_i(effect_q.tables),
      .results_o(entry_results)
  );

  completes_t [Windows-1:0] window_completes;
  logic [Counters-1:0] in_window;  // A sliding window has taken over the counter
  completes_t [Counters-1:0] completes;  // Of that window

  for (genvar i = 0; i < Windows; i++) begin : g_window
    sliding_window u_window (
        .clk_i,
        .enable_i        (options_i.windows_used[i]),
        .length_ns_i     (window_i[i].length_ns),
        .earlier_events_i(window_i[i].earlier_events),
        .clear_i         (effect_q.clear[window_i[i].counter]),
        .count_i         (effect_q.count[window_i[i].counter]),
        .applied_ns_i    (time_ns_o),
        .event_ns_i      (event_ns),
        .next_event_ns_i (next_event_ns),
        .completes_o     (window_completes[i])
    );
  end

  always_comb begin
    {in_window, completes} = '0;
    for (int i = 0; i < Windows; i++) begin
      if (options_i.windows_used[i]) begin
        in_window[window_i[i].counter] = 1'b1;
        completes[window_i[i].counter] = window_completes[i];
      end
    end
  end

  repeat_tests #(
      .States      (States),
      .UsedCounters(Lean ? LeanCounters : Counters)
  ) u_repeats (
      .clk_i,
      .enable_i           (options_i.entry_counters != '0),
      .write_i,
      .state_i            (state_q.number),
      .quick_target_i     (state_q.quick_target),
      .plus_two_i         (counters_plus_two),
      .clear_i            (effect_q.clear),
      .count_i            (effect_q.count),
      .in_window_i        (in_window),
      .completes_i        (completes),
      .last_repeat_o      (last_repeat),
      .quick_last_repeat_o(quick_last_repeat)
  );

  // Decide.

  effect_t deferred_effect;       // The effect of a PassChange
  effect_t quick_effect;          // The effect of the quick time-out alone
  transition_t transition;
  transition_t quick_transition;  // The quick time-out and then the event, as one step

  assign deferred_effect = Tables == 0 || !deciding_q ? '0 : '{
          tables: deferred_i,
          start: Timers'(deferred_i.change) & options_i.keyed_timers,
          default: '0
      };

  // Entering a state normally starts timers. The quick target has no time-outs, so it needs none.
  assign quick_effect = '{
          forget: state_q.quick_restarts,
          clear: state_q.quick_restarts ? '1 : options_i.entry_counters,
          stop: state_q.quick_restarts ? '1 : quick_timer,
          default: '0
      };

  next_state #(
      .States   (States),
      .HasTables(Tables != 0)
  ) u_next (
      .clk_i,
      .write_i,
      .options_i,
      .enable_i      (1'b1),
      .state_i       (state_q.number),
      .prior_effect_i('0),
      .restart_i     (clear_i),
      .timeout_i     (timing_out && ready_i),
      .timer_i       (earliest_timer),
      .event_i       (deciding_q),
      .match_i       (match_q),
      .tests_i       ({counter_tests, value_tests}),
      .entry_tests_i (entry_results),
      .last_repeat_i (last_repeat),
      .transition_o  (transition)
  );

  next_state #(
      .States   (States),
      .HasTables(1'b0)
  ) u_next_if_quick (
      .clk_i,
      .write_i,
      .options_i,
      .enable_i      (deciding_q && quick_timer != '0),
      .state_i       (state_q.quick_target),
      .prior_effect_i(quick_effect),
      .restart_i     (1'b0),
      .timeout_i     (1'b0),
      .timer_i       (1'b0),
      .event_i       (1'b1),
      .match_i       (match_q),
      .tests_i       ({quick_counter_tests, state_q.quick_restarts ? '0 : value_tests}),
      .entry_tests_i ('0),
      .last_repeat_i (quick_last_repeat),
      .transition_o  (quick_transition)
  );

  logic went_through_q;  // The step in Apply began with the quick time-out
  state_number_t quick_target_q;

  state_entries #(
      .States(States)
  ) u_entries (
      .clk_i,
      .clear_i,
      .enters_i      (effect_q.enters),
      .state_i       (state_q.number),
      .went_through_i(went_through_q),
      .through_i     (quick_target_q),
      .entries_o
  );

  always_ff @(posedge clk_i) begin
    transition_t chosen;
    logic held_up;  // A time-out that is not quick must act before this event
    logic retries;  // The wait is over

    retries = timing_out ? ready_i : settling;
    held_up = deciding_q && (due & ~quick_timer) != '0;
    chosen = !Lean && deciding_q && due != '0 ? quick_transition : transition;

    if (!held_up) state_q <= chosen.state;
    {took_branch_o, disarms_o, effect_q} <=
        held_up ? '0 : {chosen.takes_branch, chosen.disarms, chosen.effect | deferred_effect};
    went_through_q <= !Lean && deciding_q && due != '0 && !held_up;
    quick_target_q <= state_q.quick_target;
    row_o <= chosen.row;
    time_ns_o <= clear_i ? '0 : step_ns;
    took_event_o <= deciding_q && !held_up;
    timed_out_o <= timing_out && ready_i;
    cleared_q <= clear_i;
    deadline_stale_q <= took_event_o || cleared_q;

    if (flush_i) phase_q <= PhaseStream;
    else if (held_up) phase_q <= settled ? PhaseTimeOut : PhaseSettle;
    else if (!waiting) phase_q <= PhaseStream;
    else if (retries) phase_q <= PhaseRetry;
    deciding_q <= !flush_i && !held_up && (waiting ? retries : retrying ? decide_valid_q : pop_o);

    if (!held_up && !waiting) match_q <= retrying ? decide_q.match : event_i.match;
    if (streaming) begin
      if (decide_valid_q) event_o <= decide_q;
      if (valid_i) decide_q <= event_i;
      apply_valid_q <= decide_valid_q;
      decide_valid_q <= pop_o;
    end
    if (flush_i) {decide_valid_q, apply_valid_q} <= '0;

    // Except in PhaseStream, an event always waits in event_o.
    assert (flush_i || streaming || apply_valid_q);
    assert (flush_i || deciding_q == (retrying || (streaming && decide_valid_q)));
    // match_q is a true copy.
    assert (flush_i || !deciding_q || match_q == (streaming ? decide_q.match : event_o.match));
  end
endmodule
