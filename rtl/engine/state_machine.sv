// Runs the trigger's program, one event a cycle.
//
// A cycle only chooses a step. The next one carries it out, while it chooses the step after. So the
// event being decided is the next one if the held one was just taken, and otherwise the held one.
//
// A time-out acts when an event later than its deadline is to be decided, and before that event.
// It takes two cycles, unless it is quick: each event is also tried in the state where that leads.
module state_machine
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic clear_i,
    input logic flush_i,

    input sequencer_write_t                                 write_i,
    input sequencer_options_t                               options_i,
    input source_t                 [      Values-1:0]       usual_sources_i,
    input sequencer_extractor_t    [  Extractors-1:0]       extractor_i,
    input sequencer_counter_test_t [CounterTests-1:0]       counter_test_i,
    input logic                    [CounterTests-1:0][31:0] counter_test_number_i,

    input  logic   valid_i,
    input  ruled_t event_i,
    input  words_t numbers_i,
    output logic   pop_o,

    // The step that was chosen in the cycle before. Up to three may follow the fall of ready_i.
    input  logic                                   ready_i,
    output logic                                   took_event_o,
    output logic                                   took_branch_o,
    output logic                                   timed_out_o,
    output logic    [$clog2(MaxStateBranches)-1:0] branch_o,
    output actions_t                               timeout_actions_o,
    output ruled_t                                 event_o,
    output time_t                                  time_ns_o,

    output logic  busy_o,
    output time_t deadline_ns_o,  // Of the next time-out; all ones if there is none

    output state_number_t                      state_o,
    output logic          [Counters-1:0][31:0] counters_o
);
  typedef logic [$clog2(States)-1:0] index_t;
  typedef logic [$clog2(States*Timers)-1:0] timeout_t;

  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_state_uses_t uses_q[States], uses;  // The choosers read the rest
  /* verilator lint_on UNUSEDSIGNAL */
  actions_t timeout_actions_q[States*Timers];

  always_ff @(posedge clk_i) begin
    if (write_i.state_uses) uses_q[index_t'(write_i.index)] <= $bits(uses)'(write_i.entry);
    if (write_i.timeout_actions) begin
      timeout_actions_q[timeout_t'(write_i.index)] <= $bits(actions_t)'(write_i.entry);
    end
  end

  logic shift_q, next_valid_q, held_valid_q, expiring_q, armed_q, settling_q, deciding;
  ruled_t next_q;
  place_t place_q;
  effect_t effect_q;

  assign state_o = place_q.state;
  assign uses = uses_q[index_t'(state_o)];
  assign deciding = !expiring_q && (shift_q ? next_valid_q : held_valid_q);
  assign pop_o = valid_i && ready_i && shift_q && !(next_valid_q && next_q.pauses);
  assign busy_o = next_valid_q || held_valid_q || armed_q || settling_q;

  logic first_timer;
  logic [Timers-1:0] due;
  time_t event_ns, coming_ns, step_ns, first_ns;

  assign event_ns = shift_q ? next_q.what.time_ns : event_o.what.time_ns;
  assign step_ns = expiring_q ? first_ns : event_ns;
  // The cycle after a time-out is found decides nothing, so that need not be known here.
  assign coming_ns = expiring_q ? event_o.what.time_ns :
      shift_q ? event_i.what.time_ns : next_q.what.time_ns;

  trigger_timers #(
      .States(States)
  ) u_timers (
      .clk_i,
      .write_i,
      .state_i        (state_o),
      .timeouts_i     (uses.timeouts),
      .stepped_i      (took_event_o || timed_out_o || armed_q),
      .step_ns_i      (time_ns_o),
      .stop_i         (effect_q.stop),
      .start_i        (effect_q.start),
      .next_step_ns_i (step_ns),
      .next_event_ns_i(coming_ns),
      .due_o          (due),
      .first_o        (first_timer),
      .first_ns_o     (first_ns),
      .deadline_ns_o
  );

  logic [Extractors-1:0] values_passed;

  trigger_values u_values (
      .clk_i,
      .tests_used_i(options_i.tests_used),
      .extractor_i,
      .usual_sources_i,
      .shift_i     (shift_q),
      .forget_i    (effect_q.forget),
      .remember_i  (effect_q.remember),
      .sources_i   (effect_q.sources),
      .numbers_i,
      .present_i   (is_packet(event_i.what.kind) ? event_i.what.detail[Extractors-1:0] : '0),
      .passed_o    (values_passed)
  );

  logic [CounterTests-1:0] counters_passed, quick_counters_passed;
  logic [Branches-1:0] completes, quick_completes;
  lookahead_t lookahead;

  trigger_counters u_counters (
      .clk_i,
      .tests_used_i    (options_i.tests_used),
      .test_i          (counter_test_i),
      .number_i        (counter_test_number_i),
      .entry_counters_i(options_i.entry_counters),
      .clear_i         (effect_q.clear),
      .count_i         (effect_q.count),
      .quick_restarts_i(place_q.quick_restarts),
      .passed_o        (counters_passed),
      .quick_passed_o  (quick_counters_passed),
      .lookahead_o     (lookahead),
      .counters_o
  );

  repeat_tests #(
      .States(States)
  ) u_repeats (
      .clk_i,
      .write_i,
      .state_i          (state_o),
      .other_state_i    (place_q.quick_target),
      .lookahead_i      (lookahead),
      .used_i           (options_i.entry_counters != '0),
      .clear_i          (effect_q.clear),
      .count_i          (effect_q.count),
      .completes_o      (completes),
      .other_completes_o(quick_completes)
  );

  // Of the event being decided.
  logic [MaxEvents-1:0] matched_q;
  logic restarting_q, pressed_q;

  effect_t quick_timeout;
  logic plain_acts, quick_acts;
  choice_t eventless, plain_taken, plain_passed_over, quick_taken, quick_passed_over;

  // Both timers' actions are worked out while it is still open which comes first.
  function automatic choice_t time_out(input logic timer);
    actions_t actions;
    state_number_t state;
    choice_t choice;
    actions = timeout_actions_q[{index_t'(state_o), timer}];
    actions.stop[timer] = 1'b1;
    state = actions.move ? actions.target : restarts(actions, options_i) ? '0 : state_o;
    choice = '{place: place_of(state, uses_q[index_t'(state)]),
               effect: effect_of(actions, options_i), default: '0};
    return choice;
  endfunction

  always_comb begin
    eventless = '0;
    if (clear_i) begin
      eventless.place  = place_of('0, uses_q[0]);
      eventless.effect = effect_of('{restart: 1'b1, default: '0}, options_i);
    end else if (expiring_q && ready_i) begin
      eventless = first_timer ? time_out(1'b1) : time_out(1'b0);
    end else begin
      eventless.place = place_q;
    end

    // The new state has no time-outs, so the timers that entering it starts do not matter.
    quick_timeout = '0;
    quick_timeout.forget = place_q.quick_restarts;
    quick_timeout.clear = place_q.quick_restarts ? '1 : options_i.entry_counters;
    quick_timeout.stop = place_q.quick_restarts ? '1 : uses.quick;
  end

  branch_chooser #(
      .States(States)
  ) u_plain (
      .clk_i,
      .write_i,
      .options_i,
      .wanted_i     (deciding),
      .state_i      (state_o),
      .matched_i    (matched_q),
      .restarts_i   (restarting_q),
      .presses_i    (pressed_q),
      .passed_i     ({counters_passed, values_passed}),
      .completes_i  (completes),
      .before_i     ('0),
      .acts_o       (plain_acts),
      .taken_o      (plain_taken),
      .passed_over_o(plain_passed_over)
  );

  branch_chooser #(
      .States(States)
  ) u_quick (
      .clk_i,
      .write_i,
      .options_i,
      .wanted_i     (deciding && uses.quick != '0),
      .state_i      (place_q.quick_target),
      .matched_i    (matched_q),
      .restarts_i   (restarting_q),
      .presses_i    (pressed_q),
      .passed_i     ({quick_counters_passed, place_q.quick_restarts ? '0 : values_passed}),
      .completes_i  (quick_completes),
      .before_i     (quick_timeout),
      .acts_o       (quick_acts),
      .taken_o      (quick_taken),
      .passed_over_o(quick_passed_over)
  );

  always_ff @(posedge clk_i) begin
    choice_t choice;
    logic late, slow;

    slow = deciding && (due & ~uses.quick) != '0;
    late = deciding && due != '0;
    if (late) choice = quick_acts ? quick_taken : quick_passed_over;
    else choice = plain_acts ? plain_taken : deciding ? plain_passed_over : eventless;
    branch_o <= choice.branch;
    {took_branch_o, effect_q} <= slow ? '0 : {choice.acts, choice.effect};
    if (!slow) place_q <= choice.place;

    if (expiring_q) timeout_actions_o <= timeout_actions_q[{index_t'(state_o), first_timer}];
    time_ns_o <= clear_i ? '0 : step_ns;
    settling_q <= took_event_o || armed_q;
    armed_q <= clear_i;
    took_event_o <= deciding && !slow;
    timed_out_o <= expiring_q && ready_i;
    expiring_q <= slow || (expiring_q && !ready_i);

    if (!slow && !expiring_q) begin
      matched_q <= shift_q ? event_i.matched : next_q.matched;
      restarting_q <= shift_q ? event_i.restarts : next_q.restarts;
      pressed_q <= shift_q ? event_i.presses : next_q.presses;
    end
    if (shift_q) begin
      if (next_valid_q) event_o <= next_q;
      if (valid_i) next_q <= event_i;
      held_valid_q <= next_valid_q;
      next_valid_q <= pop_o;
    end
    shift_q <= !slow && !expiring_q;
    if (flush_i) {next_valid_q, held_valid_q, expiring_q} <= '0;
  end
endmodule
