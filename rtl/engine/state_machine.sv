// Runs the trigger's program, one event a cycle.
//
// Timers compare timestamps: a time-out acts when an event later than its deadline is next, and
// before that event. It takes a cycle of its own unless it is quick, and so does an output record.
module state_machine
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic clear_i,

    input sequencer_rules_t                                        rules_i,
    input sequencer_options_t                                      options_i,
    // How an extractor makes its number is the extractors' business.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t        [     Extractors-1:0]       extractor_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input sequencer_counter_test_t     [   CounterTests-1:0]       counter_test_i,
    input logic                        [   CounterTests-1:0][31:0] counter_test_number_i,
    input sequencer_state_uses_t       [         States-1:0]       uses_i,
    input sequencer_branch_condition_t [States*Branches-1:0]       condition_i,
    input logic                        [States*Branches-1:0][31:0] times_i,
    input actions_t                    [States*Branches-1:0]       actions_i,
    input sequencer_branch_packet_t    [States*Branches-1:0]       packet_i,
    input logic                        [  States*Timers-1:0][47:0] timeout_ns_i,
    input actions_t                    [  States*Timers-1:0]       timeout_actions_i,

    input  logic                   valid_i,    // There is an event, and room for a verdict
    input  event_t                 event_i,
    input  words_t                 numbers_i,
    input  logic   [MaxEvents-1:0] matches_i,
    output logic                   pop_o,

    output logic           valid_o,
    output verdict_t       verdict_o,
    output output_change_t change_o,       // Its pulses last one cycle
    output logic           busy_o,
    output time_t          deadline_ns_o,  // Of the next time-out; all ones if there is none

    output logic [         3:0]       state_o,
    output logic [Counters-1:0][31:0] counters_o
);
  typedef logic [$clog2(States)-1:0] state_t;
  typedef logic [$clog2(States*Branches)-1:0] branch_t;
  typedef logic [$clog2(States*Timers)-1:0] timeout_t;

  typedef struct packed {
    state_t state;
    logic [Timers-1:0] running;
    logic [Values-1:0] remembered;
    logic [Counters-1:0][31:0] counters;
    time_t [Timers-1:0] started_ns;
  } machine_t;

  machine_t machine_q;
  logic [Values-1:0][31:0] values_q;
  time_t stepped_ns_q;  // Of the last action, before which no time-out can act
  logic report_q;
  output_change_t report_change_q;
  logic [BreakoutInputs-1:0] ext_q;

  assign state_o = 4'(machine_q.state);
  assign counters_o = machine_q.counters;
  assign busy_o = report_q;

  // The next time-out.
  logic timer, due, quick;
  timeout_t timeout;

  always_comb begin
    time_t deadline;
    deadline = '0;
    deadline_ns_o = '1;
    timer = 1'b0;
    for (int i = 0; i < Timers; i++) begin
      if (machine_q.running[i] && uses_i[machine_q.state].timeouts[i]) begin
        deadline = machine_q.started_ns[i] + time_t'(timeout_ns_i[{machine_q.state, 1'(i)}]);
        if (deadline < deadline_ns_o) begin
          deadline_ns_o = deadline;
          timer = 1'(i);
        end
      end
    end
  end
  assign timeout = {machine_q.state, timer};
  assign due = event_i.time_ns > deadline_ns_o;
  assign quick = uses_i[machine_q.state].quick[timer];
  assign pop_o = valid_i && !report_q && (!due || quick);

  // Each function reads only a part of the actions.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic machine_t act(input machine_t before_it, input actions_t actions,
                                   input time_t time_ns);
    machine_t after;
    logic restarts, enters;
    logic [Counters-1:0] clear;
    logic [Timers-1:0] start;
    after = before_it;
    restarts = actions.restart || (actions.trigger && !actions.move && options_i.trigger_restarts);
    enters = restarts || actions.move;
    if (restarts) after = '{started_ns: before_it.started_ns, default: '0};
    if (actions.move) after.state = state_t'(actions.target);
    clear = actions.clear | (enters ? options_i.entry_counters : '0);
    start = actions.start | (enters ? options_i.entry_timers : '0);
    for (int i = 0; i < Counters; i++) begin
      if (clear[i]) after.counters[i] = '0;
      if (actions.count[i] && after.counters[i] != '1) after.counters[i] += 1;
    end
    after.running = (after.running & ~actions.stop) | start;
    for (int i = 0; i < Timers; i++) if (start[i]) after.started_ns[i] = time_ns;
    return after;
  endfunction

  // All that a quick time-out can do.
  function automatic actions_t only_moves(input actions_t actions);
    return '{target: actions.target, move: actions.move, restart: actions.restart, default: '0};
  endfunction

  function automatic logic relates(input logic [31:0] a, b, input relation_t relation);
    return a < b ? relation.less : a == b ? relation.equal : relation.greater;
  endfunction

  function automatic logic [Extractors+CounterTests-1:0] tests(input machine_t machine);
    logic [Extractors+CounterTests-1:0] result;
    for (int i = 0; i < Extractors; i++) begin
      result[i] = is_packet(event_i.kind) && event_i.detail[i] &&
          machine.remembered[extractor_i[i].value] &&
          relates(numbers_i[i], values_q[extractor_i[i].value], extractor_i[i].relation);
    end
    for (int i = 0; i < CounterTests; i++) begin
      result[Extractors+i] = relates(machine.counters[counter_test_i[i].counter],
                                     counter_test_number_i[i], counter_test_i[i].relation);
    end
    return result;
  endfunction

  // The first branch of the state that matches, below a bit that says whether there is one.
  function automatic logic [$bits(branch_t):0] choose(input machine_t machine);
    logic [$bits(branch_t):0] result;
    logic [Extractors+CounterTests-1:0] passed;
    sequencer_branch_condition_t condition;
    result = '0;
    passed = '0;
    if (options_i.tests_used) passed = tests(machine);
    for (int i = Branches - 1; i >= 0; i--) begin
      condition = condition_i[{machine.state, 2'(i)}];
      if (uses_i[machine.state].branches[i] && matches_i[condition.event_number] &&
          ((condition.tests_set & ~passed) | (condition.tests_clear & passed)) == '0) begin
        result = {1'b1, machine.state, 2'(i)};
      end
    end
    return result;
  endfunction

  task automatic drive_outputs(input actions_t actions);
    output_change_t change;
    change = '{levels: (change_o.levels & ~actions.lower) | actions.raise, pulses: actions.pulse};
    change_o <= change;
    report_change_q <= change;
    report_q <= change.levels != change_o.levels || change.pulses != '0;
  endtask
  /* verilator lint_on UNUSEDSIGNAL */

  // A verdict for an event that the machine makes itself.
  function automatic verdict_t own(input kind_e kind, input time_t time_ns);
    verdict_t verdict;
    verdict = '0;
    verdict.what.kind = kind;
    verdict.what.time_ns = time_ns;
    verdict.what.ext = ext_q;
    return verdict;
  endfunction

  function automatic length_t cut(input length_t length, input length_t most);
    return is_packet(event_i.kind) && most != '0 && most < length ? most : length;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    change_o.pulses <= '0;
    if (clear_i) begin
      machine_q <= '{running: options_i.entry_timers, default: '0};
      stepped_ns_q <= '0;
      change_o <= '0;
      report_q <= 1'b0;
      ext_q <= '0;
    end else if (report_q) begin
      verdict_t verdict;
      verdict = own(KindOutput, stepped_ns_q);
      verdict.what.detail = MaxComparators'(report_change_q);
      verdict.what.length = 1;
      verdict.kept = 1;
      verdict_o <= verdict;
      valid_o <= 1'b1;
      report_q <= 1'b0;
    end else if (valid_i) begin
      machine_t machine;
      actions_t actions;
      verdict_t verdict;
      time_t time_ns, timeout_ns;
      logic [$bits(branch_t):0] chosen;
      logic [1:0] counter;
      sequencer_branch_packet_t packet;
      logic [2:0] source;

      machine = machine_q;
      actions = '0;
      packet = '0;
      timeout_ns = deadline_ns_o > stepped_ns_q ? deadline_ns_o : stepped_ns_q;
      if (due) machine.running[timer] = 1'b0;

      if (due && !quick) begin
        time_ns = timeout_ns;
        actions = timeout_actions_i[timeout];
        verdict = own(KindTimer, time_ns);
        // It is worth a record only as a trigger.
        verdict.drop = 1'b1;
        valid_o <= actions.trigger;
      end else begin
        if (due) machine = act(machine, only_moves(timeout_actions_i[timeout]), timeout_ns);
        time_ns = event_i.time_ns;
        if ((matches_i & rules_i.restart_events) != '0) begin
          actions.restart = 1'b1;
        end else if (matches_i != '0) begin
          chosen = choose(machine);
          counter = condition_i[branch_t'(chosen)].counter;
          if (chosen[$bits(branch_t)]) begin
            if (condition_i[branch_t'(chosen)].repeats &&
                machine.counters[counter] + 1'b1 != times_i[branch_t'(chosen)]) begin
              actions.count[counter] = 1'b1;
            end else begin
              actions = actions_i[branch_t'(chosen)];
              packet  = packet_i[branch_t'(chosen)];
              if (condition_i[branch_t'(chosen)].repeats) actions.clear[counter] = 1'b1;
            end
          end
        end
        if (event_i.kind == KindButton && options_i.button_triggers) actions.trigger = 1'b1;
        verdict = '{what: event_i, trigger: 1'b0, kept: cut(event_i.length, packet.keep_bytes),
                    drop: actions.drop || (matches_i & rules_i.drop_events) != '0};
        if ((matches_i & rules_i.keep_events) != '0) begin
          verdict.kept = cut(verdict.kept, rules_i.keep_bytes);
        end
        valid_o <= event_i.kind != KindTick;
        ext_q <= event_i.ext;
      end

      if (actions != '0 || packet.remember != '0) begin
        machine = act(machine, actions, time_ns);
        for (int i = 0; i < Values; i++) begin
          if (packet.remember[i]) begin
            source = packet.sources[3*i+:3];
            machine.remembered[i] = is_packet(event_i.kind) && event_i.detail[5'(source)];
            values_q[i] <= numbers_i[source];
          end
        end
        drive_outputs(actions);
      end
      verdict.trigger = actions.trigger;
      verdict_o <= verdict;
      machine_q <= machine;
      stepped_ns_q <= time_ns;
    end
  end
endmodule
