// Says which branches of the current state have matched one time less than their `times`.
//
// Entering a state clears their counters. So a counter that was not just cleared belongs to the
// state of the cycle before, and could be compared then.
module repeat_tests
  import hw_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,

    // It keeps only `times` and the counter's number.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t write_i,
    input state_number_t state_i,
    input state_number_t other_state_i,
    input lookahead_t    lookahead_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic          used_i,         // Otherwise the outputs are undefined

    // The step of the cycle before.
    input logic [Counters-1:0] clear_i,
    input logic [Counters-1:0] count_i,

    output logic [Branches-1:0] completes_o,
    output logic [Branches-1:0] other_completes_o  // On entering other_state_i
);
  typedef logic [$clog2(States)-1:0] index_t;
  typedef logic [$clog2(Counters)-1:0] counter_t;

  typedef struct packed {
    logic once;
    logic twice;
    logic thrice;
    logic [31:0] before_last;
  } times_t;

  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_branch_condition_t written;
  /* verilator lint_on UNUSEDSIGNAL */
  assign written = $bits(written)'(write_i.entry);

  for (genvar branch = 0; branch < Branches; branch++) begin : g_branch
    times_t times_q[States], times;
    counter_t counters_q[States], counter, last_counter_q;
    logic completes_q, next_completes_q;

    always_comb begin
      {times, counter, completes_o[branch], other_completes_o[branch]} = 'x;
      if (used_i) begin
        times = times_q[index_t'(state_i)];
        counter = counters_q[index_t'(state_i)];
        if (clear_i[counter]) completes_o[branch] = count_i[counter] ? times.twice : times.once;
        else completes_o[branch] = count_i[counter] ? next_completes_q : completes_q;
        other_completes_o[branch] = times_q[index_t'(other_state_i)].once;
      end
    end

    always_ff @(posedge clk_i) begin
      if (used_i) begin
        logic two_short;
        two_short = lookahead_i[last_counter_q][31:0] == times.before_last;
        completes_q <= completes_o[branch];
        if (clear_i[counter]) next_completes_q <= count_i[counter] ? times.thrice : times.twice;
        else if (count_i[counter]) next_completes_q <= two_short;
        last_counter_q <= counter;
      end
      if ($clog2(Branches)'(write_i.index) == branch) begin
        index_t state;
        logic [31:0] number;
        state  = index_t'(32'(write_i.index) / Branches);
        number = write_i.entry[31:0];
        if (write_i.branch_condition) counters_q[state] <= written.counter;
        if (write_i.branch_times) begin
          times_q[state] <= '{once: number == 1, twice: number == 2, thrice: number == 3,
                              before_last: number - 1'b1};
        end
      end
    end
  end
endmodule
