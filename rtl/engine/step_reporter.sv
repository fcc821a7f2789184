// Carries out the part of a step that does not bear on the next: the verdict, and the output pins.
module step_reporter
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic clear_i,

    input logic  took_event_i,
    input logic  took_branch_i,
    input logic  timed_out_i,
    input time_t time_ns_i,

    // The rest of these is the state machine's business.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t                            write_i,
    input logic         [$clog2(MaxStateBranches)-1:0] branch_i,
    input actions_t                                    timeout_actions_i,
    input ruled_t                                      event_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output logic                valid_o,
    output step_t               step_o,
    output logic  [Outputs-1:0] outputs_o
);
  typedef logic [$clog2(States*Branches)-1:0] index_t;

  actions_t actions_q[States*Branches];
  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_branch_packet_t packets_q[States*Branches];
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    index_t index;
    index = index_t'(write_i.index);
    if (write_i.branch_actions) actions_q[index] <= $bits(actions_t)'(write_i.entry);
    if (write_i.branch_packet) packets_q[index] <= $bits(packets_q[0])'(write_i.entry);
  end

  output_change_t change_q;  // Its pulses last one cycle
  logic [BreakoutInputs-1:0] ext_q;

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    change_q.pulses <= '0;
    if (took_event_i || timed_out_i) begin
      /* verilator lint_off UNUSEDSIGNAL */
      actions_t actions;
      /* verilator lint_on UNUSEDSIGNAL */
      step_t step;
      step = '0;
      if (timed_out_i) begin
        actions = timeout_actions_i;
        step.verdict.what.kind = KindTimer;
        step.verdict.what.ext = ext_q;
        // It is worth a record only as a trigger.
        step.verdict.drop = 1'b1;
        step.has_verdict = actions.trigger;
      end else begin
        actions = took_branch_i ? actions_q[index_t'(branch_i)] : '0;
        actions.trigger |= event_i.presses;
        step.verdict.what = event_i.what;
        step.verdict.drop = event_i.drop || actions.drop;
        step.verdict.kept = event_i.kept;
        if (took_branch_i && is_packet(event_i.what.kind)) begin
          step.verdict.kept = cut(event_i.kept, packets_q[index_t'(branch_i)].keep_bytes);
        end
        step.has_verdict = event_i.what.kind != KindTick;
        ext_q <= event_i.what.ext;
      end
      step.verdict.what.time_ns = time_ns_i;
      step.verdict.trigger = actions.trigger;
      step.change = '{levels: (change_q.levels & ~actions.lower) | actions.raise,
                      pulses: actions.pulse};
      step.has_change = step.change.levels != change_q.levels || actions.pulse != '0;
      step_o   <= step;
      valid_o  <= step.has_verdict || step.has_change;
      change_q <= step.change;
    end
    if (clear_i) begin
      change_q <= '0;
      ext_q <= '0;
    end
  end

  for (genvar i = 0; i < Outputs; i++) begin : g_output
    logic [$clog2(PulseCycles):0] pulsing_q;

    always_ff @(posedge clk_i) begin
      outputs_o[i] <= change_q.levels[i] ^ (change_q.pulses[i] || pulsing_q != '0);
      if (clear_i) pulsing_q <= '0;
      else if (change_q.pulses[i]) pulsing_q <= $bits(pulsing_q)'(PulseCycles - 1);
      else if (pulsing_q != '0) pulsing_q <= pulsing_q - 1'b1;
    end
  end
endmodule
