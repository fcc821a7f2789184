// Implements `N times`: says which branches of the current state have matched N - 1 times, so that
// their next match is the one that acts.
//
// Such a branch counts its matches in a counter that is cleared on entry to a state. As in
// trigger_counters, the answer is ready for each thing that the step in Apply can do to it:
//
//   clear_i  count_i  the counter becomes  which is N - 1 if
//   0        0        n                    last_repeat_q
//   0        1        n + 1                one_before_last_q
//   1        0        0                    N is 1
//   1        1        1                    N is 2
//
// The first two rows use the branch of the cycle before. That is the same branch, because a change
// of state would have cleared the counter.
//
// If a sliding window has taken over the counter, the window gives the answer instead.
module repeat_tests
  import hw_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates,
    parameter int unsigned UsedCounters = Counters  // A power of two
) (
    input logic clk_i,

    input logic               enable_i,    // Without it, the outputs are undefined
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t   write_i,     // Only for branch_times, and a condition's counter
    input state_number_t      state_i,     // A build with fewer states does not use the upper bits
    input state_number_t      quick_target_i,
    input counters_plus_two_t plus_two_i,  // These counters never saturate, so bit 32 is not used
    /* verilator lint_on UNUSEDSIGNAL */

    // The step in Apply.
    input logic [Counters-1:0] clear_i,
    input logic [Counters-1:0] count_i,

    input logic       [Counters-1:0] in_window_i,  // A sliding window has taken over the counter
    input completes_t [Counters-1:0] completes_i,  // Of that window

    output logic [Branches-1:0] last_repeat_o,
    output logic [Branches-1:0] quick_last_repeat_o  // The same, on entry to quick_target_i
);
  typedef logic [$clog2(States)-1:0] index_t;
  typedef logic [$clog2(Counters)-1:0] counter_t;

  // A branch's N, in the forms that are needed. They are worked out when the table is written.
  typedef struct packed {
    logic is_one;
    logic is_two;
    logic is_three;
    logic [31:0] minus_one;
  } times_t;

  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_branch_condition_t written_condition;
  /* verilator lint_on UNUSEDSIGNAL */

  assign written_condition = $bits(written_condition)'(write_i.entry);

  for (genvar branch = 0; branch < Branches; branch++) begin : g_branch
    times_t times_q[States];
    counter_t counters_q[States];

    always_ff @(posedge clk_i) begin
      if ($clog2(Branches)'(write_i.index) == branch) begin
        index_t state;
        logic [31:0] n;
        state = index_t'(32'(write_i.index) / Branches);
        n = write_i.entry[31:0];
        if (write_i.branch_condition) counters_q[state] <= written_condition.counter;
        if (write_i.branch_times) begin
          times_q[state] <= '{is_one: n == 1, is_two: n == 2, is_three: n == 3, minus_one: n - 1};
        end
      end
    end

    times_t times;            // Of this branch in the current state
    counter_t counter;        // The counter of its matches
    counter_t counter_q;      // The same, a cycle later
    logic last_repeat_q;      // The counter is N - 1
    logic one_before_last_q;  // The counter is N - 2
    completes_t completes;    // From the window, or from the counter

    always_comb begin
      {times, counter, completes, last_repeat_o[branch], quick_last_repeat_o[branch]} = 'x;
      if (enable_i) begin
        times = times_q[index_t'(state_i)];
        counter = counters_q[index_t'(state_i)] & counter_t'(UsedCounters - 1);
        if (in_window_i[counter]) begin
          completes = completes_i[counter];
        end else begin
          completes = '{if_kept: last_repeat_q, if_counted: one_before_last_q,
                        if_first: times.is_two};
        end
        if (!clear_i[counter]) begin
          last_repeat_o[branch] = count_i[counter] ? completes.if_counted : completes.if_kept;
        end else if (count_i[counter]) begin
          last_repeat_o[branch] = completes.if_first;
        end else begin
          last_repeat_o[branch] = times.is_one && !in_window_i[counter];
        end
        quick_last_repeat_o[branch] = times_q[index_t'(quick_target_i)].is_one;
      end
    end

    always_ff @(posedge clk_i) begin
      if (enable_i) begin
        logic two_before_last;
        two_before_last = plus_two_i[counter_q][31:0] == times.minus_one;
        last_repeat_q <= last_repeat_o[branch];
        if (clear_i[counter]) one_before_last_q <= count_i[counter] ? times.is_three : times.is_two;
        else if (count_i[counter]) one_before_last_q <= two_before_last;
        counter_q <= counter;
      end
    end
  end
endmodule
