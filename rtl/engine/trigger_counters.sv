// The sequencer's saturating counters, and the tests that compare them with fixed numbers.
//
// The event in Decide must be tested on the counters as the step in Apply leaves them, and there is
// no time for a 32-bit comparison. But a step can do only four things to a counter. Each test has
// its result ready for all four, and the step selects one:
//
//   clear_i  count_i  the counter becomes  the result is in
//   0        0        n                    pass_now_q
//   0        1        n + 1                pass_next_q
//   1        0        0                    pass_at_zero_q
//   1        1        1                    pass_at_one_q
//
// Since a counter moves by one at a time, `less` and `equal` can be tracked from step to step. The
// only wide comparison asks whether n + 2 equals the number, and it is outside the loop.
module trigger_counters
  import hw_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,

    input logic enable_i,  // Without it, the tests are undefined. The counters always count
    input sequencer_counter_test_t [CounterTests-1:0] test_i,
    input logic [CounterTests-1:0][31:0] number_i,
    input logic [Counters-1:0] entry_counters_i,  // Those that entering a state clears

    // The step in Apply.
    input logic [Counters-1:0] clear_i,
    input logic [Counters-1:0] count_i,

    // The event in Decide.
    input  logic deciding_i,
    input  logic quick_restarts_i,  // The state's quick time-out clears all counters
    output logic [CounterTests-1:0] passed_o,
    output logic [CounterTests-1:0] quick_passed_o,  // If the quick time-out comes first

    // The counters before the step in Apply.
    output counters_plus_two_t        plus_two_o,
    output logic [Counters-1:0][31:0] counters_o
);
  typedef logic [CounterTests-1:0] per_test_t;

  for (genvar i = 0; i < Counters; i++) begin : g_counter
    logic [32:0] plus_two_q;
    logic saturated;

    assign saturated = plus_two_q[32] && plus_two_q[0];  // All ones, plus two
    assign plus_two_o[i] = plus_two_q;
    assign counters_o[i] = plus_two_q[31:0] - 32'd2;

    always_ff @(posedge clk_i) begin
      if (clear_i[i]) plus_two_q <= count_i[i] ? 3 : 2;
      else if (count_i[i] && !saturated) plus_two_q <= plus_two_q + 1'b1;
    end
  end

  // These depend only on the settings, and so do not change during a run.
  per_test_t is_zero_q;           // The test's number is 0
  per_test_t is_one_q;            // It is 1
  per_test_t is_two_q;            // It is 2
  per_test_t is_max_q;            // It is all ones, where a counter saturates
  per_test_t pass_at_zero_q;
  per_test_t pass_at_one_q;
  per_test_t on_entry_counter_q;  // The test's counter is one of entry_counters_i

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      for (int i = 0; i < CounterTests; i++) begin
        is_zero_q[i] <= number_i[i] == 0;
        is_one_q[i] <= number_i[i] == 1;
        is_two_q[i] <= number_i[i] == 2;
        is_max_q[i] <= number_i[i] == '1;
        pass_at_zero_q[i] <= satisfies(!is_zero_q[i], is_zero_q[i], test_i[i].relation);
        pass_at_one_q[i] <= satisfies(!is_zero_q[i] && !is_one_q[i], is_one_q[i],
                                      test_i[i].relation);
        on_entry_counter_q[i] <= entry_counters_i[test_i[i].counter];
      end
    end
  end

  // These follow the test's counter, n.
  per_test_t less_q;       // n is less than the number
  per_test_t equal_q;      // n equals the number
  per_test_t one_short_q;  // n + 1 equals the number
  per_test_t pass_now_q;
  per_test_t pass_next_q;

  per_test_t cleared;        // The step in Apply clears the test's counter
  per_test_t counted;        // It increments it
  per_test_t quick_cleared;  // The quick time-out clears it

  // Selects, for each test, the one of the four that matches what the step does.
  function automatic per_test_t after_step(input per_test_t if_kept, input per_test_t if_counted,
                                           input per_test_t at_zero, input per_test_t at_one);
    return (cleared & ((counted & at_one) | (~counted & at_zero))) |
        (~cleared & ((counted & if_counted) | (~counted & if_kept)));
  endfunction

  always_comb begin
    {cleared, counted, quick_cleared, passed_o, quick_passed_o} = 'x;
    if (enable_i) begin
      for (int i = 0; i < CounterTests; i++) begin
        cleared[i] = clear_i[test_i[i].counter];
        counted[i] = count_i[test_i[i].counter];
      end
      passed_o = after_step(pass_now_q, pass_next_q, pass_at_zero_q, pass_at_one_q);
      quick_cleared = quick_restarts_i ? '1 : on_entry_counter_q;
      quick_passed_o = (quick_cleared & pass_at_zero_q) | (~quick_cleared & passed_o);
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      per_test_t two_short;
      per_test_t less;
      per_test_t equal;
      per_test_t one_short;
      for (int i = 0; i < CounterTests; i++) begin
        two_short[i] = plus_two_o[test_i[i].counter] == 33'(number_i[i]);
      end
      less = after_step(less_q, less_q & ~one_short_q, ~is_zero_q, ~is_zero_q & ~is_one_q);
      equal = after_step(equal_q, one_short_q | (equal_q & is_max_q), is_zero_q, is_one_q);
      one_short = after_step(one_short_q, two_short, is_one_q, is_two_q);
      less_q <= less;
      equal_q <= equal;
      one_short_q <= one_short;
      pass_now_q <= passed_o;
      for (int i = 0; i < CounterTests; i++) begin
        pass_next_q[i] <= satisfies(less[i] && !one_short[i],
                                    one_short[i] || (equal[i] && is_max_q[i]), test_i[i].relation);

        // What is tracked is what a comparison would give.
        assert (!deciding_i || less_q[i] == (counters_o[test_i[i].counter] < number_i[i]));
        assert (!deciding_i || equal_q[i] == (counters_o[test_i[i].counter] == number_i[i]));
      end
    end
  end
endmodule
