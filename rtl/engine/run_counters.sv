// The statistics of a run, for the status registers: its triggers, what became of its packets, and
// what each direction carried. They follow admission's decisions.
module run_counters
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    input logic        advance_i,       // Takes the decision
    /* verilator lint_off UNUSEDSIGNAL */
    input decision_t   decision_i,      // Gap records and end records are not counted
    input event_t      event_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [19:0] lost_packets_i,  // What to count if the event is lost

    output logic        triggered_o,
    output time_t       trigger_ns_o,  // Of the first trigger
    output logic [31:0] triggers_o,

    // Packets.
    output logic [63:0] recorded_o,
    output logic [63:0] dropped_o,
    output logic [63:0] lost_o,  // Also those that a front end lost

    // All that reached admission, whatever became of it.
    output logic [Directions-1:0][63:0] data_packets_o,
    output logic [Directions-1:0][63:0] link_packets_o,
    output logic [Directions-1:0][63:0] bytes_o,
    output logic [Directions-1:0][63:0] errors_o
);
  logic decided;  // An event has been recorded, dropped or lost

  assign decided = advance_i && (decision_i.record || decision_i.drop || decision_i.lose);

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      triggered_o <= 1'b0;
      trigger_ns_o <= '0;
      triggers_o <= '0;
      recorded_o <= '0;
      dropped_o <= '0;
      lost_o <= '0;
    end else if (advance_i) begin
      if (decision_i.trigger) begin
        triggered_o <= 1'b1;
        if (!triggered_o) trigger_ns_o <= event_i.time_ns;
        triggers_o <= triggers_o + 1'b1;
      end
      if (decision_i.record && is_packet(event_i.kind)) recorded_o <= recorded_o + 1'b1;
      if (decision_i.drop && is_packet(event_i.kind)) dropped_o <= dropped_o + 1'b1;
      if (decision_i.lose) lost_o <= lost_o + 64'(lost_packets_i);

      // A trigger is always recorded.
      assert (!decision_i.trigger || decision_i.record);
    end
  end

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic [63:0] data_packets_q;
    logic [63:0] link_packets_q;
    logic [63:0] bytes_q;
    logic [63:0] errors_q;

    always_ff @(posedge clk_i) begin
      if (clear_i) begin
        data_packets_q <= '0;
        link_packets_q <= '0;
        bytes_q <= '0;
        errors_q <= '0;
      end else if (decided && event_i.dir == dir) begin
        if (event_i.kind == KindDataPacket) data_packets_q <= data_packets_q + 1'b1;
        if (event_i.kind == KindLinkPacket) link_packets_q <= link_packets_q + 1'b1;
        if (is_packet(event_i.kind)) bytes_q <= bytes_q + 64'(event_i.length);
        if (event_i.errors != '0) errors_q <= errors_q + 1'b1;
      end
    end

    assign data_packets_o[dir] = data_packets_q;
    assign link_packets_o[dir] = link_packets_q;
    assign bytes_o[dir] = bytes_q;
    assign errors_o[dir] = errors_q;
  end
endmodule
