// Merges several queues of events into one stream in order of time, at one event a cycle. The
// source with the lower number wins a tie. Each event leaves with the breakout inputs as they were
// at its time, which the merge knows from the KindInput events that it has passed on.
//
// A source raises valid_i only when an event is complete, but the event's time is that of its
// start. So nothing is popped while any source has busy_i without valid_i: its event may be the
// earliest. A source must raise busy_i within three cycles of taking a timestamp, since no other
// source can get from a timestamp to valid_i in so short a time.
//
//   cycle  stage
//   0      Choose: compare the times, and pop the earliest source
//   1      Fetch: that source gives the rest of the event
//   2      valid_o is high
module merge
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Sources = 3
) (
    input logic clk_i,
    input logic rst_i,

    input  logic [Sources-1:0] valid_i,  // time_ns_i has the time of the source's oldest event
    input  logic [Sources-1:0] busy_i,   // The source has an event, complete or not
    input  time_t              time_ns_i[Sources],
    output logic [Sources-1:0] pop_o,

    // These come in the cycle after the pop. The event's time_ns and ext are not used.
    input event_t event_i[Sources],
    input words_t words_i[Sources],  // The packet's words for the extractors

    input  logic   ready_i,  // There will be room for an event that is popped in this cycle
    output logic   valid_o,
    output event_t event_o,
    output words_t words_o,
    output logic   busy_o    // An event is in the fetch stage
);
  // Choose. All pairs are compared side by side, and the loser of each pair drops out.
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

  // Fetch. pop_o comes late in its cycle, so all times are registered, and one is selected here.
  logic [Sources-1:0] popped_q;
  time_t [Sources-1:0] times_ns_q;
  logic [BreakoutInputs-1:0] ext_q;  // The levels after the last KindInput event

  assign busy_o = popped_q != '0;

  always_ff @(posedge clk_i) begin
    if (popped_q != '0) begin
      event_t evt;
      for (int source = 0; source < Sources; source++) begin
        // Source 0 is the default.
        if (popped_q[source] || source == 0) begin
          evt = event_i[source];
          evt.time_ns = times_ns_q[source];
          words_o <= words_i[source];
        end
      end
      evt.ext = ext_q;
      if (evt.kind == KindInput) begin
        // The levels move out of `detail`, where the event logic would take them for comparators.
        evt.ext = evt.detail[BreakoutInputs-1:0];
        evt.detail[BreakoutInputs-1:0] = '0;
      end
      event_o <= evt;
      ext_q <= evt.ext;
    end
    for (int source = 0; source < Sources; source++) times_ns_q[source] <= time_ns_i[source];
    valid_o <= popped_q != '0;
    popped_q <= pop_o;
    if (rst_i) {valid_o, popped_q, ext_q} <= '0;

    // Exactly one source is the earliest, unless none is valid.
    assert (rst_i || valid_i == '0 || $onehot(earliest));
  end
endmodule
