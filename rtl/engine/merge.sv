// Passes on one event a cycle, in order of time. The source with the lower number wins a tie.
// Each leaves with the breakout inputs as they were at its time.
//
// An event waits while any source is busy but shows nothing, since that one may have begun earlier.
// A source is busy within three cycles of stamping an event, which is sooner than any can show one.
module merge
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Sources = 3
) (
    input logic clk_i,
    input logic rst_i,

    input  logic  [Sources-1:0] valid_i,
    input  logic  [Sources-1:0] busy_i,
    input  time_t               time_ns_i[Sources],
    output logic  [Sources-1:0] pop_o,

    // These come in the cycle after the pop, without a time.
    input event_t event_i[Sources],
    input words_t words_i[Sources],

    input  logic   ready_i,  // There is room for the event that is popped now
    output logic   valid_o,
    output event_t event_o,
    output words_t words_o,
    output logic   busy_o
);
  logic [Sources-1:0] earliest;

  always_comb begin
    earliest = valid_i;
    for (int a = 0; a < Sources; a++) begin
      for (int b = a + 1; b < Sources; b++) begin
        if (valid_i[a] && valid_i[b]) begin
          if (time_ns_i[b] < time_ns_i[a]) earliest[a] = 1'b0;
          else earliest[b] = 1'b0;
        end
      end
    end
  end
  assign pop_o = ready_i && (busy_i & ~valid_i) == '0 ? earliest : '0;

  logic [Sources-1:0] popped_q;
  time_t [Sources-1:0] times_ns_q;
  logic [BreakoutInputs-1:0] ext_q;

  assign busy_o = popped_q != '0;

  always_ff @(posedge clk_i) begin
    assert (rst_i || $onehot0(pop_o));
    if (popped_q != '0) begin
      event_t what;
      for (int source = 0; source < Sources; source++) begin
        if (popped_q[source] || source == 0) begin
          what = event_i[source];
          what.time_ns = times_ns_q[source];
          words_o <= words_i[source];
        end
      end
      what.ext = ext_q;
      if (what.kind == KindInput) begin
        what.ext = what.detail[BreakoutInputs-1:0];
        // From here on it would be taken for comparator results.
        what.detail[BreakoutInputs-1:0] = '0;
      end
      event_o <= what;
      ext_q   <= what.ext;
    end
    for (int source = 0; source < Sources; source++) times_ns_q[source] <= time_ns_i[source];
    valid_o  <= popped_q != '0;
    popped_q <= pop_o;
    if (rst_i) {valid_o, popped_q, ext_q} <= '0;
  end
endmodule
