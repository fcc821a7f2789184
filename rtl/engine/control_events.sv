// Turns pins, commands and the passing of time into events, so that they take their place in time
// among the packets. The last event that it makes is the KindEnd that ends the run.
//
//   stage    holds
//   Sample   The inputs of the cycle before, and whether the run's duration had passed by then
//   Pending  One flag for each kind of event that waits for its turn
//   Push     The one event that was chosen, on its way into the queue
//
// The queue fills if inputs change while the merge waits for a long packet. A change that finds its
// flag still set is missed, and a KindGap event reports how many were. An event that has to wait
// gets the time at which it is chosen. One that still waits when the run ends is not reported.
/* verilator lint_off MULTIDRIVEN */  // With --public-flat-rw, it takes a task for a process
module control_events
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input time_t now_ns_i,
    input time_t duration_ns_i,  // The run ends at this time; 0 means never
    input logic button_i,  // One cycle for each press
    input logic trigger_in_i,  // One cycle for each edge
    input logic [BreakoutInputs-1:0] ext_i,
    input logic tick_i,  // Asks for an event that only tells the sequencer the time
    input logic stop_command_i,  // One cycle
    input logic stop_pin_i,  // A level

    // To the merge. The oldest event's time comes first, and the rest in the cycle after the pop.
    output logic   event_valid_o,
    output time_t  event_ns_o,
    input  logic   event_pop_i,
    output event_t event_o,
    output logic   busy_o
);
  localparam int unsigned QueueDepth = 512;
  localparam int unsigned ReservedEntries = 5;  // For events in flight, a gap and the end

  typedef logic [MaxComparators-1:0] detail_t;

  // Sample.

  time_t now_ns_q;
  logic expired_q;  // The duration has passed
  logic button_q;
  logic trigger_in_q;
  logic stop_pin_q;
  logic stop_command_q;
  logic ext_changed_q;
  logic [BreakoutInputs-1:0] ext_q;

  always_ff @(posedge clk_i) begin
    now_ns_q <= now_ns_i;
    expired_q <= !rst_i && duration_ns_i != '0 && now_ns_i >= duration_ns_i;
    button_q <= !rst_i && button_i;
    trigger_in_q <= !rst_i && trigger_in_i;
    stop_pin_q <= !rst_i && stop_pin_i;
    stop_command_q <= !rst_i && stop_command_i;
    ext_changed_q <= !rst_i && ext_i != ext_q;
    ext_q <= rst_i ? '0 : ext_i;
  end

  // Pending.

  logic button_pending_q;
  logic trigger_in_pending_q;
  logic ext_pending_q;
  logic stop_pending_q;
  logic [11:0] missed_q;  // Changes that no gap event has reported yet. The count saturates
  logic ended_q;          // The end has been pushed
  logic has_room_q;       // The queue has room beyond its reserved entries
  logic half_empty_q;     // It has enough room that a gap event is worth making
  logic stopping;
  logic missed;

  assign stopping = expired_q || stop_pending_q || stop_pin_q;
  assign missed = (button_q && button_pending_q) || (trigger_in_q && trigger_in_pending_q) ||
      (ext_changed_q && ext_pending_q);

  // Push.

  logic push_q;
  time_t push_ns_q;
  kind_e push_kind_q;
  detail_t push_detail_q;
  logic [$clog2(QueueDepth):0] queue_level;

  task automatic push(input kind_e kind, input detail_t detail);
    push_q <= 1'b1;
    push_kind_q <= kind;
    push_detail_q <= detail;
  endtask

  always_ff @(posedge clk_i) begin
    has_room_q <= 32'(queue_level) < QueueDepth - ReservedEntries;
    half_empty_q <= 32'(queue_level) < QueueDepth / 2;
    push_q <= 1'b0;
    // A bench that skips idle time may have carried the clock far past the duration.
    push_ns_q <= expired_q ? duration_ns_i : now_ns_q;

    if (rst_i) begin
      {button_pending_q, trigger_in_pending_q, ext_pending_q, stop_pending_q} <= '0;
      {missed_q, ended_q} <= '0;
    end else if (!ended_q) begin
      if (missed && missed_q != '1) missed_q <= missed_q + 1'b1;
      if (button_q) button_pending_q <= 1'b1;
      if (trigger_in_q) trigger_in_pending_q <= 1'b1;
      if (ext_changed_q) ext_pending_q <= 1'b1;
      if (stop_command_q) stop_pending_q <= 1'b1;

      // One event a cycle, in this order of priority.
      if (missed_q != '0 && (stopping || half_empty_q)) begin
        push(KindGap, loss_t'{others: missed_q, packets: '0});
        missed_q <= 12'(missed && !stopping);
      end else if (button_pending_q && has_room_q && !expired_q) begin
        push(KindButton, '0);
        button_pending_q <= 1'b0;
      end else if (stopping) begin
        push(KindEnd, expired_q ? detail_t'(StopReasonDuration) :
             stop_pending_q ? detail_t'(StopReasonCommand) : detail_t'(StopReasonExternal));
        ended_q <= 1'b1;
      end else if (trigger_in_pending_q && has_room_q) begin
        push(KindTriggerIn, '0);
        trigger_in_pending_q <= 1'b0;
      end else if ((ext_pending_q || ext_changed_q) && has_room_q) begin
        push(KindInput, detail_t'(ext_q));
        ext_pending_q <= 1'b0;
      end else if (tick_i && !busy_o) begin
        push(KindTick, '0);
      end
    end

    // No event follows the end.
    assert (rst_i || !push_q || ended_q == (push_kind_q == KindEnd));
  end

  kind_e popped_kind;
  detail_t popped_detail;

  timed_queue #(
      .Width($bits(kind_e) + $bits(detail_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i,
      .push_i   (push_q),
      .time_ns_i(push_ns_q),
      .data_i   ({push_kind_q, push_detail_q}),
      .valid_o  (event_valid_o),
      .time_ns_o(event_ns_o),
      .pop_i    (event_pop_i),
      .data_o   ({popped_kind, popped_detail}),
      .level_o  (queue_level)
  );

  assign event_o = '{kind: popped_kind, detail: popped_detail, default: '0};
  assign busy_o = push_q || queue_level != '0 || button_q || trigger_in_q || ext_changed_q;
endmodule
/* verilator lint_on MULTIDRIVEN */
