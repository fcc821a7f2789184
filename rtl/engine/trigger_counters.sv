// The sequencer's counters, and the tests on them.
//
// A counter is kept, cleared, raised, or cleared and raised. The outcome of each test is ready for
// all four before the step is known, so the state loop has no comparison in it.
module trigger_counters
  import hw_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,

    input logic                                             tests_used_i,
    input sequencer_counter_test_t [CounterTests-1:0]       test_i,
    input logic                    [CounterTests-1:0][31:0] number_i,
    input logic                    [    Counters-1:0]       entry_counters_i,

    // The step of the cycle before. The tests take it into account.
    input logic [Counters-1:0] clear_i,
    input logic [Counters-1:0] count_i,

    input  logic                    quick_restarts_i,
    output logic [CounterTests-1:0] passed_o,
    output logic [CounterTests-1:0] quick_passed_o,    // If a quick time-out comes first

    output lookahead_t                      lookahead_o,
    output logic       [Counters-1:0][31:0] counters_o
);
  typedef logic [CounterTests-1:0] each_t;

  // These depend on the tables alone.
  each_t is_zero_q, is_one_q, is_two_q, is_most_q, pass_at_zero_q, pass_at_one_q, on_entry_q;
  each_t [Counters-1:0] tests_of_q;
  // How each counter compares, whether one more makes it equal, and the outcomes.
  each_t less_q, equal_q, reaches_q, pass_kept_q, pass_raised_q;
  each_t cleared, counted, quick_cleared;

  always_comb begin
    {cleared, counted, quick_cleared, passed_o, quick_passed_o} = 'x;
    if (tests_used_i) begin
      {cleared, counted} = '0;
      for (int i = 0; i < Counters; i++) begin
        if (clear_i[i]) cleared |= tests_of_q[i];
        if (count_i[i]) counted |= tests_of_q[i];
      end
      passed_o = outcome(pass_kept_q, pass_raised_q, pass_at_zero_q, pass_at_one_q);
      quick_cleared = quick_restarts_i ? '1 : on_entry_q;
      quick_passed_o = (quick_cleared & pass_at_zero_q) | (~quick_cleared & passed_o);
    end
  end

  function automatic each_t outcome(input each_t kept, raised, at_zero, at_one);
    return (cleared & ((counted & at_one) | (~counted & at_zero))) |
        (~cleared & ((counted & raised) | (~counted & kept)));
  endfunction

  always_ff @(posedge clk_i) begin
    if (tests_used_i) begin
      each_t two_short, less, equal, reaches;
      for (int i = 0; i < CounterTests; i++) begin
        two_short[i] = lookahead_o[test_i[i].counter] == 33'(number_i[i]);
      end
      less = outcome(less_q, less_q & ~reaches_q, ~is_zero_q, ~is_zero_q & ~is_one_q);
      equal = outcome(equal_q, reaches_q | (equal_q & is_most_q), is_zero_q, is_one_q);
      reaches = outcome(reaches_q, two_short, is_one_q, is_two_q);
      less_q <= less;
      equal_q <= equal;
      reaches_q <= reaches;
      pass_kept_q <= passed_o;
      for (int i = 0; i < CounterTests; i++) begin
        pass_raised_q[i] <= relates(less[i] && !reaches[i],
                                    reaches[i] || (equal[i] && is_most_q[i]), test_i[i].relation);
        pass_at_zero_q[i] <= relates(!is_zero_q[i], is_zero_q[i], test_i[i].relation);
        pass_at_one_q[i] <= relates(!is_zero_q[i] && !is_one_q[i], is_one_q[i], test_i[i].relation);
        is_zero_q[i] <= number_i[i] == 0;
        is_one_q[i] <= number_i[i] == 1;
        is_two_q[i] <= number_i[i] == 2;
        is_most_q[i] <= number_i[i] == '1;
        for (int c = 0; c < Counters; c++) tests_of_q[c][i] <= 32'(test_i[i].counter) == c;
        on_entry_q[i] <= entry_counters_i[test_i[i].counter];
      end
    end
  end

  for (genvar i = 0; i < Counters; i++) begin : g_counter
    logic [32:0] lookahead_q;
    logic saturated;

    assign saturated = lookahead_q[32] && lookahead_q[0];
    always_ff @(posedge clk_i) begin
      if (clear_i[i]) lookahead_q <= count_i[i] ? 3 : 2;
      else if (count_i[i] && !saturated) lookahead_q <= lookahead_q + 1'b1;
    end
    assign lookahead_o[i] = lookahead_q;
    assign counters_o[i]  = lookahead_q[31:0] - 32'd2;
  end
endmodule
