// Turns pins, commands and the passing of time into events, so that they take their place in time
// among the packets. The end is the last event that it makes.
//
// It makes one event a cycle. Changes that come while its queue is full are counted in a gap.
module control_events
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input time_t                      now_ns_i,
    input time_t                      duration_ns_i,
    input logic                       button_i,
    input logic                       trigger_in_i,
    input logic  [BreakoutInputs-1:0] ext_i,
    input logic                       wake_i,           // A timer has run out
    input logic                       stop_command_i,
    input logic                       stop_external_i,

    // As from a timed_queue.
    output logic   event_valid_o,
    output time_t  event_ns_o,
    input  logic   event_pop_i,
    output event_t event_o,
    output logic   busy_o
);
  localparam int unsigned QueueDepth = 512;

  // All inputs wait a cycle for the comparison with the duration.
  time_t now_ns_q;
  logic expired_q, pressed_q, edge_q, stop_pin_q, stop_command_q, ext_moved_q;
  logic [BreakoutInputs-1:0] ext_q;

  logic push_q, ended_q, button_q, trigger_in_q, changed_q, stop_q, room_q, half_room_q;
  logic [11:0] missed_q;
  time_t pushed_ns_q;
  kind_e pushed_kind_q, kind;
  logic [MaxComparators-1:0] pushed_detail_q, detail;
  logic [$clog2(QueueDepth):0] queued;

  timed_queue #(
      .Width($bits(kind) + $bits(detail)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i,
      .push_i   (push_q),
      .time_ns_i(pushed_ns_q),
      .rest_i   ({pushed_kind_q, pushed_detail_q}),
      .valid_o  (event_valid_o),
      .time_ns_o(event_ns_o),
      .pop_i    (event_pop_i),
      .rest_o   ({kind, detail}),
      .level_o  (queued)
  );

  assign event_o = '{kind: kind, detail: detail, default: '0};
  assign busy_o = push_q || queued != '0 || pressed_q || edge_q || ext_moved_q;

  task automatic push(input kind_e pushed_kind, input logic [MaxComparators-1:0] pushed_detail);
    push_q <= 1'b1;
    pushed_kind_q <= pushed_kind;
    pushed_detail_q <= pushed_detail;
  endtask

  always_ff @(posedge clk_i) begin
    push_q <= 1'b0;
    // A time step may have carried the clock far past the duration.
    pushed_ns_q <= expired_q ? duration_ns_i : now_ns_q;
    if (rst_i) begin
      {ended_q, button_q, trigger_in_q, changed_q, stop_q, missed_q} <= '0;
    end else if (!ended_q) begin
      logic stopping, missed;
      stopping = expired_q || stop_q || stop_pin_q;
      missed = (pressed_q && button_q) || (edge_q && trigger_in_q) ||
          (ext_moved_q && changed_q);
      if (missed && missed_q != '1) missed_q <= missed_q + 1'b1;
      if (pressed_q) button_q <= 1'b1;
      if (edge_q) trigger_in_q <= 1'b1;
      if (ext_moved_q) changed_q <= 1'b1;
      if (stop_command_q) stop_q <= 1'b1;

      if (missed_q != '0 && (stopping || half_room_q)) begin
        push(KindGap, loss_t'{others: missed_q, packets: '0});
        missed_q <= 12'(missed && !stopping);
      end else if (button_q && room_q && !expired_q) begin
        push(KindButton, '0);
        button_q <= 1'b0;
      end else if (stopping) begin
        push(KindEnd, expired_q ? 32'(StopReasonDuration) :
             stop_q ? 32'(StopReasonCommand) : 32'(StopReasonExternal));
        ended_q <= 1'b1;
      end else if (trigger_in_q && room_q) begin
        push(KindTriggerIn, '0);
        trigger_in_q <= 1'b0;
      end else if ((changed_q || ext_moved_q) && room_q) begin
        push(KindInput, MaxComparators'(ext_q));
        changed_q <= 1'b0;
      end else if (wake_i && !busy_o) begin
        push(KindTick, '0);
      end
    end

    // The last entries are for a gap and the end.
    room_q <= 32'(queued) < QueueDepth - 5;
    half_room_q <= 32'(queued) < QueueDepth / 2;
    now_ns_q <= now_ns_i;
    expired_q <= duration_ns_i != '0 && now_ns_i >= duration_ns_i;
    {pressed_q, edge_q} <= {button_i, trigger_in_i};
    {stop_pin_q, stop_command_q} <= {stop_external_i, stop_command_i};
    ext_moved_q <= ext_i != ext_q;
    ext_q <= ext_i;
    if (rst_i) {expired_q, pressed_q, edge_q, stop_pin_q, stop_command_q, ext_moved_q, ext_q} <= '0;
  end
endmodule
