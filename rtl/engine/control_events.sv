// Turns the button and the reasons to stop into events, so that they take their place in time
// among the packets. The end is the last event that it makes.
module control_events
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input time_t now_ns_i,
    input time_t duration_ns_i,
    input logic  button_i,
    input logic  stop_command_i,
    input logic  stop_external_i,

    output logic   event_valid_o,
    output event_t event_o,
    input  logic   event_pop_i,
    output logic   busy_o
);
  logic pressed_q, ended_q, expired, ending;
  time_t pressed_ns_q, ended_ns_q;
  stop_reason_e reason_q;

  assign expired = duration_ns_i != '0 && now_ns_i >= duration_ns_i;
  assign ending  = !ended_q && (expired || stop_command_i || stop_external_i);

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      pressed_q <= 1'b0;
      ended_q   <= 1'b0;
    end else begin
      if (event_pop_i) pressed_q <= 1'b0;
      if (button_i && !ended_q && !expired && (!pressed_q || event_pop_i)) begin
        pressed_q <= 1'b1;
        pressed_ns_q <= now_ns_i;
      end
      if (ending) begin
        ended_q <= 1'b1;
        // A time step may have carried the clock far past the duration.
        ended_ns_q <= expired ? duration_ns_i : now_ns_i;
        reason_q <= expired ? StopReasonDuration :
            stop_command_i ? StopReasonCommand : StopReasonExternal;
      end
    end
  end

  always_comb begin
    event_o = '0;
    event_o.kind = pressed_q ? KindButton : KindEnd;
    event_o.time_ns = pressed_q ? pressed_ns_q : ended_ns_q;
    event_o.detail = MaxComparators'(reason_q);
  end
  assign event_valid_o = pressed_q || ended_q;
  assign busy_o = ending;
endmodule
