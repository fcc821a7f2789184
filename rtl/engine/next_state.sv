// The next-state logic of the trigger's state machine, with the tables that it reads. Given a state
// and an event, a time-out or a restart, it works out the step within the cycle.
//
// All four branches of the state and both of its time-outs are worked out side by side, because
// what selects among them comes late. Each has its own LUT RAM, with a row for each state.
module next_state
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates,
    parameter bit HasTables = 1'b1  // Otherwise branches and time-outs ignore the key tables
) (
    input logic clk_i,

    // Only what bears on later steps is read here. The step_reporter reads the rest.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t   write_i,
    input sequencer_options_t options_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input logic enable_i,  // Without it, the output is undefined and a simulator has less to do
    input state_number_t state_i,
    input effect_t prior_effect_i,  // Is added to the step

    // The cause of the step. Without one, the step keeps the state and does nothing.
    input logic restart_i,
    input logic timeout_i,
    input logic timer_i,  // With timeout_i: the timer's number
    input logic event_i,

    // With event_i.
    /* verilator lint_off UNUSEDSIGNAL */
    input match_t              match_i,        // Its pass is for the key tables
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [Tests-1:0]    tests_i,        // The tests that it passes
    input entry_results_t      entry_tests_i,
    input logic [Branches-1:0] last_repeat_i,  // One more match completes the branch's `N times`

    output transition_t transition_o
);
  typedef logic [$clog2(States)-1:0] index_t;
  typedef logic [$clog2(Branches)-1:0] branch_t;
  typedef logic [$clog2(Timers)-1:0] timer_t;

  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_state_uses_t states_q[States];
  sequencer_state_uses_t first_state_q;  // A copy of row 0, which saves the RAM a read port
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    if (write_i.state_uses) begin
      states_q[index_t'(write_i.index)] <= $bits(first_state_q)'(write_i.entry);
      if (write_i.index == 0) first_state_q <= $bits(first_state_q)'(write_i.entry);
    end
  end

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic state_t state_of(input state_number_t number,
                                      input sequencer_state_uses_t row);
    return '{number: number, quick_target: row.quick_target, quick_restarts: row.quick_restarts};
  endfunction

  // The step that a list of actions makes. Every step is made here, whatever its cause.
  function automatic transition_t perform(input actions_t actions, input table_actions_t tables);
    transition_t result;
    logic restarts;
    restarts = actions.restart || (actions.trigger && !actions.move && options_i.trigger_restarts);

    result = '0;
    if (actions.move) result.state = state_of(actions.target, states_q[index_t'(actions.target)]);
    else if (restarts) result.state = state_of('0, first_state_q);
    else result.state = state_of(state_i, states_q[index_t'(state_i)]);

    result.effect = '{forget: restarts, clear: restarts ? '1 : actions.clear, count: actions.count,
                      stop: restarts ? '1 : actions.stop, start: actions.start, tables: tables,
                      enters: restarts || actions.move, default: '0};
    if (restarts) result.effect.tables.wipe = '1;
    // Entering a state resets its `N times` and starts its `after`.
    if (restarts || actions.move) begin
      result.effect.clear |= options_i.entry_counters;
      result.effect.start |= options_i.entry_timers;
    end
    result.effect |= prior_effect_i;
    return result;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Branches.

  logic [Branches-1:0] hits;  // The event meets the branch's condition
  logic [Branches-1:0] in_doubt;  // It might, but an entry that it tests may have been lost
  logic [Branches-1:0][Branches-1:0] excuses;  // In doubt: a hit of these makes that harmless
  logic [Branches-1:0] acts;  // With a hit: it has no `N times`, or this is the Nth match
  logic [Branches-1:0][Counters-1:0] repeat_counter;  // With a hit: counts its matches; one-hot
  transition_t [Branches-1:0] branch_steps;  // With a hit: the step, if it acts

  for (genvar branch = 0; branch < Branches; branch++) begin : g_branch
    sequencer_branch_condition_t conditions_q[States];
    actions_t actions_q[States];
    sequencer_branch_entries_t entries_q[States];
    /* verilator lint_off UNUSEDSIGNAL */
    sequencer_branch_packet_t packets_q[States];  // keep_bytes is for the step_reporter
    /* verilator lint_on UNUSEDSIGNAL */

    always_ff @(posedge clk_i) begin
      if (branch_t'(write_i.index) == branch) begin
        index_t state;
        state = index_t'(32'(write_i.index) / Branches);
        if (write_i.branch_condition) conditions_q[state] <= $bits(conditions_q[0])'(write_i.entry);
        if (write_i.branch_actions) actions_q[state] <= $bits(actions_t)'(write_i.entry);
        if (write_i.branch_packet) packets_q[state] <= $bits(packets_q[0])'(write_i.entry);
        if (write_i.branch_entries) entries_q[state] <= $bits(entries_q[0])'(write_i.entry);
      end
    end

    // What is not needed stays undefined. That costs no hardware, and a simulator skips it.
    always_comb begin
      sequencer_branch_condition_t condition;
      sequencer_branch_entries_t entries;
      actions_t actions;
      {condition, actions, hits[branch], repeat_counter[branch], branch_steps[branch]} = 'x;
      {entries, in_doubt[branch]} = '0;
      if (enable_i) begin
        hits[branch] = event_i && !match_i.restart && states_q[index_t'(state_i)].branches[branch];
        if (hits[branch]) begin
          condition = conditions_q[index_t'(state_i)];
          hits[branch] = match_i.expressions[condition.event_number] &&
              ((condition.tests_set & ~tests_i) | (condition.tests_clear & tests_i)) == '0;
        end
        if (HasTables && hits[branch]) begin
          entries = entries_q[index_t'(state_i)];
          hits[branch] = ((entries.tests_set & ~entry_tests_i.passed) |
                          (entries.tests_clear & ~entry_tests_i.failed)) == '0;
          in_doubt[branch] = entries.disarms && !hits[branch] &&
              ((entries.tests_set & entry_tests_i.failed) |
               (entries.tests_clear & entry_tests_i.passed)) == '0;
        end
        if (hits[branch]) begin
          repeat_counter[branch] = Counters'(condition.repeats) << condition.counter;
          actions = actions_q[index_t'(state_i)];
          actions.clear |= repeat_counter[branch];
          actions.trigger |= match_i.button_trigger;
          branch_steps[branch] = perform(actions, entries.actions);
          branch_steps[branch].takes_branch = 1'b1;
          branch_steps[branch].row = {state_i, branch_t'(branch)};
          branch_steps[branch].effect.remember = packets_q[index_t'(state_i)].remember;
          branch_steps[branch].effect.sources = packets_q[index_t'(state_i)].sources;
        end
      end
      excuses[branch] = entries.unless;
      acts[branch] = !condition.repeats || last_repeat_i[branch];
    end
  end

  // Time-outs.

  transition_t [Timers-1:0] timeout_steps;

  for (genvar timer = 0; timer < Timers; timer++) begin : g_timeout
    actions_t actions_q[States];
    table_actions_t entries_q[States];

    always_ff @(posedge clk_i) begin
      if (timer_t'(write_i.index) == timer) begin
        index_t state;
        state = index_t'(32'(write_i.index) / Timers);
        if (write_i.timeout_actions) actions_q[state] <= $bits(actions_t)'(write_i.entry);
        if (write_i.timeout_entries) entries_q[state] <= $bits(table_actions_t)'(write_i.entry);
      end
    end

    always_comb begin
      timeout_steps[timer] = 'x;
      if (timeout_i) begin
        timeout_steps[timer] = perform(actions_q[index_t'(state_i)],
                                       HasTables ? entries_q[index_t'(state_i)] : '0);
        timeout_steps[timer].row = table_row_t'({state_i, timer_t'(timer)});
        // A keyed timer runs on for its other entries.
        if (!options_i.keyed_timers[timer]) timeout_steps[timer].effect.stop[timer] = 1'b1;
      end
    end
  end

  // The choice. The first branch with a hit wins. If it is short of its `N times`, it only counts.
  always_comb begin
    branch_t first;
    {first, transition_o} = 'x;
    if (enable_i) begin
      if (timeout_i) begin
        transition_o = timeout_steps[timer_i];
      end else begin
        transition_o = perform('{restart: restart_i || (event_i && match_i.restart),
                                 trigger: event_i && match_i.button_trigger, default: '0}, '0);
      end
      if (hits != '0) begin
        // `acts` and the counters are selected by trees, since `first` would add a level of logic.
        first = hits[0] ? 2'd0 : hits[1] ? 2'd1 : hits[2] ? 2'd2 : 2'd3;
        transition_o.effect.count = hits[1:0] != '0 ? repeat_counter[{1'b0, !hits[0]}] :
            repeat_counter[{1'b1, !hits[2]}];
        if (hits[1:0] != '0 ? (hits[0] ? acts[0] : acts[1]) : (hits[2] ? acts[2] : acts[3])) begin
          transition_o = branch_steps[first];
        end
      end
      if (in_doubt != '0) begin
        for (int i = 0; i < Branches; i++) begin
          if (in_doubt[i] && (hits & excuses[i]) == '0) transition_o.disarms = 1'b1;
        end
      end
    end
  end

  // An event and a time-out never share a step.
  always_ff @(posedge clk_i) assert (!event_i || !timeout_i);
endmodule
