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

    output logic   event_valid_o,
    output event_t event_o,
    input  logic   event_pop_i,
    output logic   busy_o
);
  localparam int unsigned QueueDepth = 512;

  typedef struct packed {
    kind_e kind;
    logic [MaxComparators-1:0] detail;
    time_t time_ns;
  } entry_t;

  logic push_q, ended_q, button_q, trigger_in_q, changed_q, stop_q, expired, room;
  logic [BreakoutInputs-1:0] ext_q;
  logic [11:0] missed_q;
  entry_t pushed_q, head;
  logic [$clog2(QueueDepth):0] queued;

  deep_fifo #(
      .Width($bits(entry_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i,
      .push_i (push_q),
      .data_i (pushed_q),
      .valid_o(event_valid_o),
      .data_o (head),
      .pop_i  (event_pop_i),
      .level_o(queued)
  );

  assign event_o = '{time_ns: head.time_ns, kind: head.kind, detail: head.detail, default: '0};
  assign busy_o = push_q || queued != '0 || event_valid_o;
  assign expired = duration_ns_i != '0 && now_ns_i >= duration_ns_i;
  // The last entries are for a gap and the end.
  assign room = 32'(queued) < QueueDepth - 4;

  task automatic push(input kind_e kind, input logic [MaxComparators-1:0] detail);
    push_q   <= 1'b1;
    // A time step may have carried the clock far past the duration.
    pushed_q <= '{time_ns: expired ? duration_ns_i : now_ns_i, kind: kind, detail: detail};
  endtask

  always_ff @(posedge clk_i) begin
    push_q <= 1'b0;
    ext_q  <= ext_i;
    if (rst_i) begin
      {ended_q, button_q, trigger_in_q, changed_q, stop_q} <= '0;
      ext_q <= '0;
      missed_q <= '0;
    end else if (!ended_q) begin
      logic stopping, missed;
      stopping = expired || stop_q || stop_external_i;
      missed = (button_i && button_q) || (trigger_in_i && trigger_in_q) ||
          (ext_i != ext_q && changed_q);
      if (missed && missed_q != '1) missed_q <= missed_q + 1'b1;
      if (button_i) button_q <= 1'b1;
      if (trigger_in_i) trigger_in_q <= 1'b1;
      if (ext_i != ext_q) changed_q <= 1'b1;
      if (stop_command_i) stop_q <= 1'b1;

      if (missed_q != '0 && (stopping || 32'(queued) < QueueDepth / 2)) begin
        push(KindGap, loss_t'{others: missed_q, packets: '0});
        missed_q <= 12'(missed && !stopping);
      end else if (button_q && room && !expired) begin
        push(KindButton, '0);
        button_q <= 1'b0;
      end else if (stopping) begin
        push(KindEnd, expired ? 32'(StopReasonDuration) :
             stop_q ? 32'(StopReasonCommand) : 32'(StopReasonExternal));
        ended_q <= 1'b1;
      end else if (trigger_in_q && room) begin
        push(KindTriggerIn, '0);
        trigger_in_q <= 1'b0;
      end else if ((changed_q || ext_i != ext_q) && room) begin
        push(KindInput, MaxComparators'(ext_i));
        changed_q <= 1'b0;
      end else if (wake_i && !busy_o) begin
        push(KindTick, '0);
      end
    end
  end
endmodule
