// Decides the fate of each event: recorded, dropped, lost, or the end of the run.
//
// It never waits for the bus. A record for which the output buffer has no room is lost, and so are
// those after it until any record would fit. Then a gap record counts them. Room is kept back for
// the trigger's record, for the gap before it, and for the end.
module admission
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic arm_i,
    input logic recording_i,

    input recorder_options_t        options_i,
    input position_t                window_i,
    input position_t                post_trigger_i,
    input logic              [63:0] packet_limit_i,

    input  logic     valid_i,
    input  verdict_t verdict_i,
    output logic     pop_o,

    input logic [$clog2(OutputGranules):0] drained_i,  // Position up to which the buffer is free

    input  logic  copy_ready_i,
    output logic  copy_valid_o,
    output copy_t copy_o,

    output stop_reason_e        stop_reason_o,       // Set once the end record is on its way
    output logic                triggered_o,
    output time_t               trigger_ns_o,
    output position_t           trigger_position_o,
    output logic         [63:0] recorded_o,
    output logic         [63:0] dropped_o,
    output logic         [63:0] lost_o
);
  localparam int unsigned MaxRecord = 1 + MaxBodyGranules;
  localparam int unsigned GapRecord = 2;
  localparam int unsigned Closing = 2 * GapRecord + 1;
  typedef logic [$clog2(OutputGranules):0] fill_t;

  typedef enum logic [2:0] {
    Wait,
    Record,
    Drop,
    Lose,
    WriteGap,
    Finish,
    WriteEnd
  } action_e;

  position_t position_q, limit_q;
  stop_reason_e finishing_q;
  granules_t last_granules_q;
  gap_t gap_q;
  time_t last_ns_q;
  logic in_gap_q;

  event_t what;
  logic packet, codes, awaiting_trigger, bounded, fits_window, fits_buffer, roomy;
  granules_t body;
  fill_t room;
  action_e action;

  assign what = verdict_i.what;
  assign packet = is_packet(what.kind);
  assign codes = options_i.codes && packet;
  assign body = body_granules(what.length, codes);

  assign awaiting_trigger = options_i.mode inside {ModeManual, ModeEvent} && !triggered_o;
  assign bounded = options_i.mode != ModeStream && !awaiting_trigger;
  assign fits_window = !bounded || position_q + position_t'(body) < limit_q;

  // Signed in effect: the trigger's record and the closing ones eat into what is kept back.
  assign room = fill_t'(OutputGranules - Closing) - (triggered_o ? '0 : fill_t'(MaxRecord)) -
      (fill_t'(position_q) - drained_i);
  assign fits_buffer = $signed(room) > $signed(fill_t'(body));
  assign roomy = $signed(room) >= $signed(fill_t'(MaxRecord + GapRecord));

  always_comb begin
    if (!recording_i || !copy_ready_i || stop_reason_o != StopReasonNone) action = Wait;
    else if (finishing_q != StopReasonNone) action = in_gap_q ? WriteGap : WriteEnd;
    else if (in_gap_q && (roomy || (valid_i && verdict_i.trigger))) action = WriteGap;
    else if (!valid_i) action = Wait;
    else if (what.kind == KindEnd) action = Finish;
    else if (verdict_i.trigger) action = Record;
    else if (verdict_i.drop) action = Drop;
    else if (!fits_window) action = Finish;
    else if (in_gap_q || !fits_buffer || what.kind == KindGap) action = Lose;
    else action = Record;
  end

  assign pop_o = action inside {Record, Drop, Lose};

  function automatic gap_t loss();
    loss_t front_end;
    front_end = what.detail;
    if (what.kind != KindGap) return '{others: 64'(!packet), packets: 64'(packet)};
    return '{others: 64'(front_end.others), packets: 64'(front_end.packets)};
  endfunction

  function automatic copy_t copy();
    copy_t result;
    result = '0;
    result.write = action inside {Record, WriteGap, WriteEnd};
    result.header.previous_granules = last_granules_q;
    result.header.time_ns = last_ns_q;
    result.gap = gap_q;
    if (action == WriteGap) begin
      result.header.kind = KindGap;
      result.header.length = length_t'(GranuleBytes);
      result.body_granules = 1;
    end else if (action == WriteEnd) begin
      result.header.kind = KindEnd;
    end else begin
      result.header.time_ns = what.time_ns;
      result.header.kind = what.kind;
      result.header.length = what.length;
      result.header.errors = what.errors;
      result.header.dir = what.dir;
      result.header.trigger = verdict_i.trigger;
      result.header.codes = codes;
      result.body_granules = body;
      result.free_granules = body;
    end
    result.header.original_length = result.header.length;
    return result;
  endfunction

  function automatic position_t limit_after_trigger();
    position_t after;
    after = position_q + post_trigger_i;
    // An early trigger leaves part of the pre-trigger share unused; what follows may have it.
    return after > window_i ? after : window_i;
  endfunction

  task automatic advance(input granules_t granules);
    position_q <= position_q + position_t'(granules);
    last_granules_q <= granules;
  endtask

  always_ff @(posedge clk_i) begin
    if (copy_ready_i || !recording_i) copy_valid_o <= !(action inside {Wait, Finish});
    if (!(action inside {Wait, Finish})) copy_o <= copy();
    if (pop_o) last_ns_q <= what.time_ns;

    unique case (action)
      Record: begin
        advance(body + 1'b1);
        if (verdict_i.trigger) begin
          triggered_o <= 1'b1;
          trigger_ns_o <= what.time_ns;
          trigger_position_o <= position_q;
          if (awaiting_trigger) limit_q <= limit_after_trigger();
        end
        if (packet) begin
          recorded_o <= recorded_o + 1'b1;
          if (recorded_o + 1'b1 == packet_limit_i) finishing_q <= StopReasonCount;
        end
      end
      Drop: dropped_o <= dropped_o + 64'(packet);
      Lose: begin
        gap_t lost;
        lost = loss();
        in_gap_q <= 1'b1;
        gap_q <= '{others: gap_q.others + lost.others, packets: gap_q.packets + lost.packets};
        lost_o <= lost_o + lost.packets;
      end
      WriteGap: begin
        advance(granules_t'(GapRecord));
        in_gap_q <= 1'b0;
        gap_q <= '0;
      end
      Finish: begin
        last_ns_q   <= what.time_ns;
        finishing_q <= StopReasonBufferFull;
        if (what.kind == KindEnd) finishing_q <= stop_reason_e'(what.detail[2:0]);
      end
      WriteEnd: begin
        advance(1);
        stop_reason_o <= finishing_q;
      end
      default: ;
    endcase

    // A full window ends the run at once, not with the next event.
    if (recording_i && bounded && position_q >= limit_q && finishing_q == StopReasonNone) begin
      finishing_q <= StopReasonBufferFull;
    end

    if (arm_i) begin
      position_q <= '0;
      limit_q <= window_i;
      finishing_q <= StopReasonNone;
      stop_reason_o <= StopReasonNone;
      gap_q <= '0;
      in_gap_q <= 1'b0;
      last_ns_q <= '0;
      triggered_o <= 1'b0;
      trigger_ns_o <= '0;
      trigger_position_o <= '0;
      last_granules_q <= '0;
      recorded_o <= '0;
      dropped_o <= '0;
      lost_o <= '0;
    end else if (recording_i) begin
      assert (fill_t'(fill_t'(position_q) - drained_i) <= fill_t'(OutputGranules));
    end
  end
endmodule
