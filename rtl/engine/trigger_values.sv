// The sequencer's remembered values, and the tests that compare an event's numbers with them.
//
// A comparison is too slow for the state machine's loop, so it is made one stage early, in Prepare.
// The event ahead is then in Decide, and may be about to replace a value. So each test is made
// twice: against the stored value, and through a bypass against the number of the event ahead. A
// cycle later, remember_i says which of the two holds.
//
//   stage    its numbers are in
//   Prepare  numbers_i
//   Decide   decide_numbers_q
//   Apply    apply_numbers_q
//
// Each value has a bypass from only one extractor. After an event that may remember from another,
// the state machine leaves a bubble, so that the new value is stored in time.
module trigger_values
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,

    input logic                                  enable_i,     // Without it, passed_o is undefined
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t [Extractors-1:0] extractor_i,  // For `value` and `relation`
    /* verilator lint_on UNUSEDSIGNAL */
    input extractor_number_t [Values-1:0]        bypass_sources_i,

    input logic advance_i,   // The events move on by one stage
    input logic retrying_i,  // The event in Decide is one that a time-out had held up

    // The event in Prepare.
    input words_t                numbers_i,
    input logic [Extractors-1:0] present_i,  // It has the extractor's field

    // The step in Apply.
    input logic                           forget_i,
    input logic [Values-1:0]              remember_i,
    input extractor_number_t [Values-1:0] sources_i,

    output logic [Extractors-1:0] passed_o  // The tests that the event in Decide passes
);
  typedef logic [Extractors-1:0] per_test_t;  // Each extractor has one test
  typedef logic [Values-1:0][31:0] values_t;

  values_t values_q;
  logic [Values-1:0] value_valid_q;  // A test on a value that is not valid is false

  words_t decide_numbers_q;
  words_t apply_numbers_q;
  per_test_t decide_present_q;
  per_test_t apply_present_q;

  per_test_t against_stored_q;
  per_test_t against_bypass_q;
  per_test_t compared;          // Whichever of those two holds
  per_test_t retry_compared_q;  // The same, kept for an event that a time-out holds up

  always_comb begin
    {compared, passed_o} = 'x;
    if (enable_i) begin
      for (int i = 0; i < Extractors; i++) begin
        if (remember_i[extractor_i[i].value]) begin
          compared[i] = against_bypass_q[i];
          passed_o[i] = compared[i];
        end else begin
          compared[i] = retrying_i ? retry_compared_q[i] : against_stored_q[i];
          passed_o[i] = compared[i] && value_valid_q[extractor_i[i].value] && !forget_i;
        end
      end
    end
  end

  // Tests the event in Prepare against a set of values.
  function automatic per_test_t compare(input values_t values);
    per_test_t result;
    for (int i = 0; i < Extractors; i++) begin
      logic [31:0] value;
      value = values[extractor_i[i].value];
      result[i] = present_i[i] &&
          satisfies(numbers_i[i] < value, numbers_i[i] == value, extractor_i[i].relation);
    end
    return result;
  endfunction

  always_ff @(posedge clk_i) begin
    if (forget_i) value_valid_q <= '0;
    if (enable_i && advance_i) begin
      values_t values;  // After the step in Apply
      values_t bypass;
      per_test_t bypass_present;
      values = values_q;
      for (int i = 0; i < Values; i++) begin
        if (remember_i[i]) begin
          values[i] = apply_numbers_q[sources_i[i]];
          value_valid_q[i] <= apply_present_q[sources_i[i]];
        end
        bypass[i] = decide_numbers_q[bypass_sources_i[i]];
      end
      for (int i = 0; i < Extractors; i++) begin
        bypass_present[i] = decide_present_q[bypass_sources_i[extractor_i[i].value]];
      end
      values_q <= values;
      retry_compared_q <= compared;
      against_stored_q <= compare(values);
      against_bypass_q <= compare(bypass) & bypass_present;
      apply_numbers_q <= decide_numbers_q;
      apply_present_q <= decide_present_q;
      decide_numbers_q <= numbers_i;
      decide_present_q <= present_i;
    end

    // A step that remembers is always applied while the events move on.
    assert (advance_i || remember_i == '0);
  end
endmodule
