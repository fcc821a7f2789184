// The sequencer's remembered values, and the tests on them.
//
// An event is compared as it moves up to be next: with the values as they are, and with the numbers
// of the event ahead of it, which may be about to replace them. That covers one source for each
// value. After an event that may use another, the machine leaves a place empty.
module trigger_values
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,

    input logic                                  tests_used_i,
    // How an extractor makes its number is the extractors' business.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_extractor_t [Extractors-1:0] extractor_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input source_t              [    Values-1:0] usual_sources_i,

    // The step of the cycle before.
    input logic                 shift_i,
    input logic                 forget_i,
    input logic    [Values-1:0] remember_i,
    input source_t [Values-1:0] sources_i,

    // The event that becomes next with shift_i.
    input words_t                  numbers_i,
    input logic   [Extractors-1:0] present_i,

    output logic [Extractors-1:0] passed_o  // By the event that is being decided
);
  typedef logic [Extractors-1:0] each_t;

  words_t next_numbers_q, held_numbers_q;
  each_t next_present_q, held_present_q;
  each_t against_stored_q, against_ahead_q, held_related_q, related;
  logic [Values-1:0][31:0] values_q;
  logic [Values-1:0] remembered_q;

  always_comb begin
    {related, passed_o} = 'x;
    if (tests_used_i) begin
      for (int i = 0; i < Extractors; i++) begin
        if (remember_i[extractor_i[i].value]) begin
          related[i]  = against_ahead_q[i];
          passed_o[i] = related[i];
        end else begin
          related[i]  = shift_i ? against_stored_q[i] : held_related_q[i];
          passed_o[i] = related[i] && remembered_q[extractor_i[i].value] && !forget_i;
        end
      end
    end
  end

  function automatic each_t compare(input logic [Values-1:0][31:0] values);
    each_t result;
    logic [31:0] value;
    for (int i = 0; i < Extractors; i++) begin
      value = values[extractor_i[i].value];
      result[i] = present_i[i] &&
          relates(numbers_i[i] < value, numbers_i[i] == value, extractor_i[i].relation);
    end
    return result;
  endfunction

  always_ff @(posedge clk_i) begin
    if (forget_i) remembered_q <= '0;
    if (tests_used_i && shift_i) begin
      logic [Values-1:0][31:0] values, ahead;
      each_t has_ahead;
      values = values_q;
      for (int i = 0; i < Values; i++) begin
        if (remember_i[i]) begin
          values[i] = held_numbers_q[sources_i[i]];
          remembered_q[i] <= held_present_q[sources_i[i]];
        end
        ahead[i] = next_numbers_q[usual_sources_i[i]];
      end
      for (int i = 0; i < Extractors; i++) begin
        has_ahead[i] = next_present_q[usual_sources_i[extractor_i[i].value]];
      end
      values_q <= values;
      held_related_q <= related;
      against_stored_q <= compare(values);
      against_ahead_q <= compare(ahead) & has_ahead;
      held_numbers_q <= next_numbers_q;
      held_present_q <= next_present_q;
      next_numbers_q <= numbers_i;
      next_present_q <= present_i;
    end
  end
endmodule
