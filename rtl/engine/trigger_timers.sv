// The sequencer's timers. They do not count. Each holds the timestamp of the step that started it,
// and is compared with the timestamps of later events, so delays in the pipeline do not matter.
//
// A time-out belongs to a timer and a state: the state says whether the timer has one, and how long
// it is. The stages Prepare, Decide and Apply are those of the state_machine.
//
// A keyed timer runs once for each entry of a key table. Here it has the start of its oldest entry,
// which the table's timer_list reports a few cycles after each change. Until then, the start here
// may be too early but is never too late. So no time-out is missed, and one that seems due is
// certain once settled_o is high.
//
//   cycles after a change in Apply  what shows it
//   3                               oldest_i
//   4                               due_o
//   5                               earliest_o
//   6                               deadline_ns_o
module trigger_timers
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates,
    parameter bit Lean = 1'b0
) (
    input logic clk_i,

    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t write_i,  // Only for state_uses and timeout_ns
    input state_number_t    state_i,  // A build with fewer states does not use the upper bits
    /* verilator lint_on UNUSEDSIGNAL */

    // The step in Apply.
    input logic              applying_i,
    input time_t             applied_ns_i,
    input logic [Timers-1:0] stop_i,
    input logic [Timers-1:0] start_i,

    // Keyed timers.
    input  logic [Timers-1:0]    keyed_i,
    input  logic [Timers-1:0]    changing_i,  // The step in Apply may change its entries
    input  oldest_t [Timers-1:0] oldest_i,
    output logic                 settled_o,   // due_o is exact
    output logic                 settling_o,  // It will be in the next cycle, if nothing changes
    output logic                 busy_o,      // deadline_ns_o is not up to date

    input time_t step_ns_i,        // Of the step in Decide
    input time_t next_event_ns_i,  // Of the event that is in Decide in the next cycle

    output logic [Timers-1:0] due_o,    // These time out before the event in Decide
    output logic [Timers-1:0] quick_o,  // The timer of the state's quick time-out, if it has one

    // The earliest time-out, one cycle after due_o. The lower timer wins a tie.
    output logic  earliest_o,
    output time_t earliest_ns_o,  // When it acts
    output time_t deadline_ns_o   // Its deadline, one cycle later still; all ones if there is none
);
  localparam logic [Timers-1:0] Existing = Lean ? Timers'(2 ** LeanTimers - 1) : '1;

  typedef logic [$clog2(States)-1:0] index_t;

  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_state_uses_t states_q[States];  // Only `timeouts` and `quick` are read here
  /* verilator lint_on UNUSEDSIGNAL */

  logic [Timers-1:0] running_d;
  logic [Timers-1:0] running_q;
  logic [Timers-1:0] active_d;  // It runs, and the state has a time-out for it
  logic [Timers-1:0] active_q;
  time_t [Timers-1:0] deadlines_q;
  time_t last_step_ns_q;
  time_t since_step_ns_q;       // From the step in Apply to the event in Decide

  // What changing_i was in the last five cycles, the newest in row 0.
  logic [4:0][Timers-1:0] changed_q;
  logic [Timers-1:0] restarts;  // The step in Apply gives the timer a new start
  logic [Timers-1:0] drained;   // A keyed timer has no entry left

  assign settling_o = changing_i == '0 && changed_q[1:0] == '0;
  assign settled_o = settling_o && changed_q[2] == '0;
  assign busy_o = changed_q != '0;
  assign restarts = start_i & ~(keyed_i & running_q);
  assign running_d = (running_q & ~stop_i) | start_i;
  assign active_d = running_d & states_q[index_t'(state_i)].timeouts & Existing;
  assign quick_o = Lean ? '0 : states_q[index_t'(state_i)].quick;

  for (genvar i = 0; i < Timers; i++) begin : g_timer
    logic [47:0] lengths_q[States];
    time_t started_ns_q;
    time_t since_start_ns_q;  // To the event in Decide, unless the step in Apply starts it again

    assign drained[i] = keyed_i[i] && !oldest_i[i].valid &&
        !(changing_i[i] || changed_q[0][i] || changed_q[1][i]);

    // A difference that is negative is not due.
    function automatic logic is_due(input time_t elapsed_ns);
      return !elapsed_ns[63] &&
          (elapsed_ns[62:48] != '0 || elapsed_ns[47:0] > lengths_q[index_t'(state_i)]);
    endfunction

    // Both differences were taken a cycle ago.
    assign due_o[i] =
        active_d[i] && (restarts[i] ? is_due(since_step_ns_q) : is_due(since_start_ns_q));

    always_ff @(posedge clk_i) begin
      time_t started_ns;
      if (oldest_i[i].valid) started_ns = oldest_i[i].started_ns;
      else started_ns = restarts[i] ? applied_ns_i : started_ns_q;
      started_ns_q <= started_ns;
      since_start_ns_q <= next_event_ns_i - started_ns;
      deadlines_q[i] <= started_ns + time_t'(lengths_q[index_t'(state_i)]);
      if (write_i.timeout_ns && $clog2(Timers)'(write_i.index) == i) begin
        lengths_q[index_t'(32'(write_i.index)/Timers)] <= write_i.entry[47:0];
      end
    end
  end

  // A timer may be past its deadline when a state with a time-out for it is entered. The time-out
  // then acts at the time of that step, so that time never runs backwards.
  always_comb begin
    logic [Timers-1:0] overdue;
    for (int i = 0; i < Timers; i++) overdue[i] = deadlines_q[i] < last_step_ns_q;
    earliest_o = active_q[1] && (!active_q[0] || deadlines_q[1] < deadlines_q[0]);
    earliest_ns_o = overdue[earliest_o] ? last_step_ns_q : deadlines_q[earliest_o];
  end

  always_ff @(posedge clk_i) begin
    if (write_i.state_uses) states_q[index_t'(write_i.index)] <= $bits(states_q[0])'(write_i.entry);
    if (applying_i) last_step_ns_q <= applied_ns_i;
    deadline_ns_o <= active_q == '0 ? '1 : deadlines_q[earliest_o];
    since_step_ns_q <= next_event_ns_i - step_ns_i;
    running_q <= running_d & ~drained;
    changed_q <= {changed_q[3:0], changing_i};
    active_q <= active_d;

    // Only a step starts or stops a timer.
    assert (applying_i || (start_i | stop_i) == '0);
  end
endmodule
