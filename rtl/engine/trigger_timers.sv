// The sequencer's timers. They do not count: each holds the time at which it was started.
module trigger_timers
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,

    // It keeps only the time-outs' lengths.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t write_i,
    input state_number_t state_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic          [Timers-1:0] timeouts_i,  // Those that the state has

    // The step of the cycle before.
    input logic               stepped_i,
    input time_t              step_ns_i,
    input logic  [Timers-1:0] stop_i,
    input logic  [Timers-1:0] start_i,

    // A cycle ahead: step_ns_i, and the time of the event that is decided.
    input  time_t              next_step_ns_i,
    input  time_t              next_event_ns_i,
    output logic  [Timers-1:0] due_o,            // They ran out before that event

    // The earliest time-out, a cycle later. It cannot act before the last step.
    output logic  first_o,
    output time_t first_ns_o,
    output time_t deadline_ns_o  // One more cycle later; all ones if there is none
);
  typedef logic [$clog2(States)-1:0] index_t;

  logic [Timers-1:0] running_q, running, active_q, active;
  time_t [Timers-1:0] deadlines_q;
  time_t stepped_ns_q, since_step_ns_q;

  assign running = (running_q & ~stop_i) | start_i;
  assign active  = running & timeouts_i;

  for (genvar i = 0; i < Timers; i++) begin : g_timer
    logic [47:0] lengths_q[States];
    time_t started_ns_q, since_start_ns_q;

    always_comb begin
      time_t elapsed_ns;
      elapsed_ns = start_i[i] ? since_step_ns_q : since_start_ns_q;
      due_o[i] = active[i] && !elapsed_ns[63] &&
          (elapsed_ns[62:48] != '0 || elapsed_ns[47:0] > lengths_q[index_t'(state_i)]);
    end

    always_ff @(posedge clk_i) begin
      time_t started_ns;
      started_ns = start_i[i] ? step_ns_i : started_ns_q;
      started_ns_q <= started_ns;
      since_start_ns_q <= next_event_ns_i - started_ns;
      deadlines_q[i] <= started_ns + time_t'(lengths_q[index_t'(state_i)]);
      if (write_i.timeout_ns && $clog2(Timers)'(write_i.index) == i) begin
        lengths_q[index_t'(32'(write_i.index)/Timers)] <= write_i.entry[47:0];
      end
    end
  end

  logic [Timers-1:0] overdue;

  always_comb begin
    first_o = active_q[1] && (!active_q[0] || deadlines_q[1] < deadlines_q[0]);
    for (int i = 0; i < Timers; i++) overdue[i] = deadlines_q[i] < stepped_ns_q;
    first_ns_o = overdue[first_o] ? stepped_ns_q : deadlines_q[first_o];
  end

  always_ff @(posedge clk_i) begin
    deadline_ns_o <= active_q == '0 ? '1 : deadlines_q[first_o];
    if (stepped_i) stepped_ns_q <= step_ns_i;
    since_step_ns_q <= next_event_ns_i - next_step_ns_i;
    running_q <= running;
    active_q  <= active;
  end
endmodule
