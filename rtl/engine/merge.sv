// Passes on one event a cycle, in order of time. The source with the lower number wins a tie.
// Each leaves with the breakout inputs as they were at its time.
//
// An event waits while any source is busy but shows nothing, since that one may have begun earlier.
// A source is busy from the cycle after it stamps an event, which is sooner than any can show one.
module merge
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Sources = 3
) (
    input logic clk_i,
    input logic rst_i,

    input  logic   [Sources-1:0] valid_i,
    input  logic   [Sources-1:0] busy_i,
    input  event_t               event_i[Sources],
    input  words_t               words_i[Sources],
    output logic   [Sources-1:0] pop_o,

    input  logic   ready_i,  // There is room for the event of the next cycle
    output logic   valid_o,
    output event_t event_o,
    output words_t words_o
);
  always_comb begin
    pop_o = '0;
    if (ready_i && valid_i != '0 && (busy_i & ~valid_i) == '0) begin
      pop_o = valid_i;
      for (int a = 0; a < Sources; a++) begin
        for (int b = a + 1; b < Sources; b++) begin
          if (valid_i[a] && valid_i[b]) begin
            if (event_i[b].time_ns < event_i[a].time_ns) pop_o[a] = 1'b0;
            else pop_o[b] = 1'b0;
          end
        end
      end
    end
  end

  logic [BreakoutInputs-1:0] ext_q;

  always_ff @(posedge clk_i) begin
    logic [BreakoutInputs-1:0] ext;
    ext = ext_q;
    assert (rst_i || $onehot0(pop_o));
    valid_o <= !rst_i && pop_o != '0;
    for (int source = 0; source < Sources; source++) begin
      if (pop_o[source]) begin
        event_o <= event_i[source];
        words_o <= words_i[source];
        if (event_i[source].kind == KindInput) begin
          ext = event_i[source].detail[BreakoutInputs-1:0];
          // From here on it would be taken for comparator results.
          event_o.detail <= '0;
        end
      end
    end
    if (pop_o != '0) event_o.ext <= ext;
    ext_q <= rst_i ? '0 : ext;
  end
endmodule
