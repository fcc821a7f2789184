// Says, within the cycle, what an event does in a state. It has its own copy of the tables.
module branch_chooser
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,

    // It keeps only what bears on the next step.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t   write_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input sequencer_options_t options_i,

    input logic                          wanted_i,
    input state_number_t                 state_i,
    input logic          [MaxEvents-1:0] matched_i,
    input logic                          restarts_i,
    input logic                          presses_i,
    input logic          [    Tests-1:0] passed_i,
    input logic          [ Branches-1:0] completes_i,  // One more match makes its `times`
    input effect_t                       before_i,     // Done before the event

    // Each is undefined unless wanted_i is set. One of the two choices holds.
    output logic    acts_o,
    output choice_t taken_o,
    output choice_t passed_over_o
);
  typedef logic [$clog2(States)-1:0] index_t;
  typedef logic [$clog2(Branches)-1:0] branch_t;

  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_state_uses_t uses_q[States], first_uses_q;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [Branches-1:0] hits, acts;
  logic [Branches-1:0][Counters-1:0] repeat_counters;
  choice_t [Branches-1:0] choices;

  always_ff @(posedge clk_i) begin
    if (write_i.state_uses) begin
      uses_q[index_t'(write_i.index)] <= $bits(uses_q[0])'(write_i.entry);
      if (write_i.index == 0) first_uses_q <= $bits(first_uses_q)'(write_i.entry);
    end
  end

  function automatic choice_t act(input actions_t given);
    actions_t actions;
    choice_t choice;
    actions = given;
    actions.trigger |= presses_i;
    choice = '{place: place_of(state_i, uses_q[index_t'(state_i)]),
               effect: effect_of(actions, options_i) | before_i, default: '0};
    if (actions.move) choice.place = place_of(actions.target, uses_q[index_t'(actions.target)]);
    else if (restarts(actions, options_i)) choice.place = place_of('0, first_uses_q);
    return choice;
  endfunction

  for (genvar branch = 0; branch < Branches; branch++) begin : g_branch
    sequencer_branch_condition_t conditions_q[States], condition;
    actions_t actions_q[States];
    /* verilator lint_off UNUSEDSIGNAL */
    sequencer_branch_packet_t packets_q[States];
    /* verilator lint_on UNUSEDSIGNAL */

    always_ff @(posedge clk_i) begin
      if (branch_t'(write_i.index) == branch) begin
        index_t state;
        state = index_t'(32'(write_i.index) / Branches);
        if (write_i.branch_condition) conditions_q[state] <= $bits(condition)'(write_i.entry);
        if (write_i.branch_actions) actions_q[state] <= $bits(actions_t)'(write_i.entry);
        if (write_i.branch_packet) packets_q[state] <= $bits(packets_q[0])'(write_i.entry);
      end
    end

    always_comb begin
      actions_t actions;
      {condition, actions, repeat_counters[branch], choices[branch]} = 'x;
      hits[branch] = wanted_i && !restarts_i && uses_q[index_t'(state_i)].branches[branch];
      if (hits[branch]) begin
        condition = conditions_q[index_t'(state_i)];
        hits[branch] = matched_i[condition.event_number] &&
            ((condition.tests_set & ~passed_i) | (condition.tests_clear & passed_i)) == '0;
      end
      acts[branch] = !condition.repeats || completes_i[branch];
      if (hits[branch]) begin
        repeat_counters[branch] = Counters'(condition.repeats) << condition.counter;
        actions = actions_q[index_t'(state_i)];
        actions.clear |= repeat_counters[branch];
        choices[branch] = act(actions);
        choices[branch].acts = 1'b1;
        choices[branch].branch = {state_i, branch_t'(branch)};
        choices[branch].effect.remember = packets_q[index_t'(state_i)].remember;
        choices[branch].effect.sources = packets_q[index_t'(state_i)].sources;
      end
    end
  end

  always_comb begin
    branch_t first;
    {first, taken_o, passed_over_o} = 'x;
    acts_o = 1'b0;
    if (wanted_i) passed_over_o = act('{restart: restarts_i, default: '0});
    if (hits != '0) begin
      first = hits[0] ? 2'd0 : hits[1] ? 2'd1 : hits[2] ? 2'd2 : 2'd3;
      acts_o = hits[1:0] != '0 ? (hits[0] ? acts[0] : acts[1]) : (hits[2] ? acts[2] : acts[3]);
      taken_o = choices[first];
      passed_over_o.effect.count = hits[1:0] != '0 ? repeat_counters[{1'b0, !hits[0]}] :
          repeat_counters[{1'b1, !hits[2]}];
    end
  end
endmodule
