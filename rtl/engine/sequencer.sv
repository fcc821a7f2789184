// Decides which event fires the trigger, and which are dropped. It fires at most once a run.
module sequencer
  import hw_pkg::*, engine_pkg::*;
(
    input logic  clk_i,
    input logic  rst_i,
    input mode_e mode_i,

    input logic                   valid_i,
    input event_t                 event_i,
    input logic   [MaxEvents-1:0] matches_i,

    output logic     valid_o,
    output verdict_t verdict_o
);
  localparam int unsigned TriggerEvent = 0;
  localparam int unsigned DropEvent = 1;

  logic fired_q, fires, unused_matches;

  assign unused_matches = ^matches_i;
  assign fires = !fired_q &&
      (event_i.kind == KindButton || (mode_i != ModeManual && matches_i[TriggerEvent]));

  always_ff @(posedge clk_i) begin
    valid_o <= !rst_i && valid_i;
    if (rst_i) begin
      fired_q <= 1'b0;
    end else if (valid_i) begin
      verdict_o <= '{what: event_i, trigger: fires, drop: matches_i[DropEvent] && !fires};
      if (fires) fired_q <= 1'b1;
    end
  end
endmodule
