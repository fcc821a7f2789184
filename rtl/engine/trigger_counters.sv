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

    // The step of the cycle before. All outputs but counters_o take it into account.
    input logic [Counters-1:0] clear_i,
    input logic [Counters-1:0] count_i,

    input  logic        [    Counters-1:0]       suppose_cleared_i,
    output logic        [CounterTests-1:0]       passed_o,
    output logic        [CounterTests-1:0]       supposed_passed_o,
    output successors_t                          successors_o,
    output logic        [    Counters-1:0][31:0] counters_o
);
  successors_t successors_q;
  logic [Counters-1:0] rises;
  logic [CounterTests-1:0] zero_q, one_q, less_q, equal_q, reaches_q, less, equal;

  always_comb begin
    successors_o = successors_q;
    rises = '0;
    if ((clear_i | count_i) != '0) begin
      for (int i = 0; i < Counters; i++) begin
        rises[i] = count_i[i] && !successors_q[i][32];
        if (clear_i[i]) successors_o[i] = count_i[i] ? 2 : 1;
        else if (rises[i]) successors_o[i] = successors_q[i] + 1'b1;
      end
    end
  end

  always_comb begin
    {less, equal, passed_o, supposed_passed_o} = 'x;
    if (tests_used_i) begin
      for (int i = 0; i < CounterTests; i++) begin
        if (clear_i[test_i[i].counter]) begin
          equal[i] = count_i[test_i[i].counter] ? one_q[i] : zero_q[i];
          less[i]  = !zero_q[i] && !equal[i];
        end else begin
          equal[i] = rises[test_i[i].counter] ? reaches_q[i] : equal_q[i];
          less[i]  = less_q[i] && !equal[i];
        end
        passed_o[i] = relates(less[i], equal[i], test_i[i].relation);
        supposed_passed_o[i] = suppose_cleared_i[test_i[i].counter] ?
            relates(!zero_q[i], zero_q[i], test_i[i].relation) : passed_o[i];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (tests_used_i) begin
      for (int i = 0; i < CounterTests; i++) begin
        zero_q[i] <= number_i[i] == 0;
        one_q[i] <= number_i[i] == 1;
        reaches_q[i] <= successors_o[test_i[i].counter][31:0] == number_i[i];
      end
      less_q  <= less;
      equal_q <= equal;
    end
    for (int i = 0; i < Counters; i++) begin
      if (clear_i[i]) counters_o[i] <= 32'(count_i[i]);
      else if (rises[i]) counters_o[i] <= successors_q[i][31:0];
    end
    successors_q <= successors_o;
  end
endmodule
