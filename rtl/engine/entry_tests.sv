// Gives the results of the tests on the key tables' entries, for the event in Decide. Each table
// has made its tests for every value that the entry may have, and the step in Apply selects one.
//
// A test whose entry is missing, in a table that has lost one, neither passes nor fails. The tests
// of a table that is not used do both.
module entry_tests
  import hw_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned Tables = MaxTables
) (
    // A build with fewer tables uses only a part of these.
    /* verilator lint_off UNUSEDSIGNAL */
    input logic                            clk_i,
    input logic            [KeyTables-1:0] used_i,
    input prepared_tests_t [KeyTables-1:0] prepared_i,
    input pass_e                           pass_i,     // Of the event in Decide
    input table_actions_t                  actions_i,  // Of the step in Apply
    /* verilator lint_on UNUSEDSIGNAL */

    output entry_results_t results_o
);
  for (genvar t = 0; t < KeyTables; t++) begin : g_table
    per_entry_test_t passed;
    per_entry_test_t failed;

    assign results_o.passed[t*EntryTests+:EntryTests] = passed;
    assign results_o.failed[t*EntryTests+:EntryTests] = failed;

    if (t < Tables) begin : g_present
      per_entry_test_t earlier_passed_q;  // The results of the event's earlier passes
      per_entry_test_t earlier_failed_q;

      always_comb begin
        prepared_tests_t tests;
        fate_t fate;
        per_entry_test_t results;
        per_entry_test_t in_doubt;
        {tests, fate, results, in_doubt} = 'x;
        {passed, failed} = '1;
        if (used_i[t]) begin
          tests = prepared_i[t];
          fate = fate_of(tests.outlook, actions_i.wipe[t],
                         {actions_i.other_change[t], actions_i.change[t]}, actions_i.forget[t]);
          results = fate.replaced ? tests.if_replaced[actions_i.other_change[t]] :
              fate.kept ? tests.if_kept : tests.if_missing;
          results &= tests.possible;
          in_doubt = fate.lossy && !fate.replaced && !fate.kept ? tests.possible : '0;
          passed = (tests.own & results) | (~tests.own & earlier_passed_q);
          failed = (tests.own & ~results & ~in_doubt) | (~tests.own & earlier_failed_q);
        end
      end

      always_ff @(posedge clk_i) begin
        if (pass_i == PassProbe) {earlier_passed_q, earlier_failed_q} <= {passed, failed};
      end
    end else begin : g_absent
      assign {passed, failed} = '1;
    end
  end
endmodule
