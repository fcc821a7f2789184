// Carries out the actions of a step that do not bear on later steps: `trigger`, `drop`, `keep` and
// the outputs. It has its own copy of the tables, so that these stay out of the state machine's
// loop. It takes one cycle.
module step_reporter
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic clear_i,

    // The step in the state machine's Apply stage.
    input logic             took_event_i,
    input logic             took_branch_i,
    input logic             timed_out_i,
    input time_t            time_ns_i,
    input logic             disarmed_i,  // Only the button may fire the trigger
    // The parts of these that bear on later steps are not used here.
    /* verilator lint_off UNUSEDSIGNAL */
    input table_row_t       row_i,
    input matched_event_t   event_i,
    input sequencer_write_t write_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output logic           valid_o,
    output step_t          step_o,
    output output_change_t change_o  // Its levels stay, and its pulses last one cycle
);
  typedef logic [$clog2(States*Branches)-1:0] branch_row_t;
  typedef logic [$clog2(States*Timers)-1:0] timeout_row_t;

  actions_t branch_actions_q[States*Branches];
  actions_t timeout_actions_q[States*Timers];
  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_branch_packet_t packets_q[States*Branches];  // Only keep_bytes is read here
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    if (write_i.branch_actions) begin
      branch_actions_q[branch_row_t'(write_i.index)] <= $bits(actions_t)'(write_i.entry);
    end
    if (write_i.timeout_actions) begin
      timeout_actions_q[timeout_row_t'(write_i.index)] <= $bits(actions_t)'(write_i.entry);
    end
    if (write_i.branch_packet) begin
      packets_q[branch_row_t'(write_i.index)] <= $bits(packets_q[0])'(write_i.entry);
    end
  end

  logic [BreakoutInputs-1:0] ext_q;  // Of the last event, for a time-out's record

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    change_o.pulses <= '0;
    if (took_event_i || timed_out_i) begin
      /* verilator lint_off UNUSEDSIGNAL */
      actions_t actions;
      /* verilator lint_on UNUSEDSIGNAL */
      step_t step;
      step = '0;
      if (timed_out_i) begin
        // A time-out is recorded only if it becomes the trigger.
        actions = timeout_actions_q[timeout_row_t'(row_i)];
        actions.trigger &= !disarmed_i;
        step.has_event = actions.trigger;
        step.verdict.drop = 1'b1;
        step.evt.kind = KindTimer;
        step.evt.ext = ext_q;
      end else begin
        actions = took_branch_i ? branch_actions_q[branch_row_t'(row_i)] : '0;
        actions.trigger = (actions.trigger && !disarmed_i) || event_i.match.button_trigger;
        step.has_event = event_i.evt.kind != KindTick;
        step.verdict.drop = event_i.drop || actions.drop;
        step.verdict.kept_bytes = event_i.kept_bytes;
        if (took_branch_i && is_packet(event_i.evt.kind)) begin
          step.verdict.kept_bytes =
              truncate(event_i.kept_bytes, packets_q[branch_row_t'(row_i)].keep_bytes);
        end
        step.evt = event_i.evt;
        ext_q <= event_i.evt.ext;
      end
      step.evt.time_ns = time_ns_i;
      step.verdict.trigger = actions.trigger;
      step.change = '{levels: (change_o.levels & ~actions.lower) | actions.raise,
                      pulses: actions.pulse};
      step.has_change = step.change.levels != change_o.levels || actions.pulse != '0;
      step_o <= step;
      valid_o <= step.has_event || step.has_change;
      change_o <= step.change;
    end
    if (clear_i) begin
      change_o <= '0;
      ext_q <= '0;
    end

    // A step is for an event or for a time-out, and only an event takes a branch.
    assert (!took_event_i || !timed_out_i);
    assert (took_event_i || !took_branch_i);
  end
endmodule
