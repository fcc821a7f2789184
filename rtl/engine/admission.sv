// Decides the fate of each event: recorded, dropped, lost, or the end of a segment or of the run.
//
// It never waits for the bus. A record for which the output buffer has no room is lost, and so are
// those after it until any record would fit. Then a gap record counts them. Room is kept back for
// the trigger's record, for the gap before it, and for the end.
//
// A segment takes one trigger. It ends when its window is full or, if another segment follows,
// with the next trigger, so that none is missed.
module admission
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic arm_i,
    input logic recording_i,

    input recorder_options_t        options_i,
    input position_t                window_i,
    input position_t                post_trigger_i,
    input logic              [31:0] segments_i,
    input logic              [63:0] packet_limit_i,

    input  logic     valid_i,
    input  verdict_t verdict_i,
    output logic     pop_o,

    input logic [$clog2(OutputGranules):0] drained_i,  // Position up to which the buffer is free

    input  logic  copy_ready_i,
    output logic  copy_valid_o,
    output copy_t copy_o,

    output stop_reason_e        stop_reason_o,    // Set once the last record is on its way
    output time_t               trigger_ns_o,
    output logic         [31:0] triggers_o,
    output logic         [31:0] segment_o,
    output position_t           segment_start_o,
    output logic                boundary_o,       // segment_start_o has just changed
    output logic         [63:0] recorded_o,
    output logic         [63:0] dropped_o,
    output logic         [63:0] lost_o
);
  localparam int unsigned MaxRecord = 1 + MaxBodyGranules;
  localparam int unsigned ShortRecord = 2;  // A gap or an end
  localparam int unsigned Closing = 4 * ShortRecord;
  typedef logic [$clog2(OutputGranules):0] fill_t;

  typedef enum logic [2:0] {
    Wait,
    Record,
    Drop,
    Lose,
    WriteGap,
    Close,
    WriteEnd
  } action_e;

  position_t position_q, limit_q, trigger_position_q, previous_start_q;
  stop_reason_e finishing_q;  // Why the segment that is closing is the last
  granules_t last_granules_q;
  gap_t gap_q;
  time_t last_ns_q;
  logic in_gap_q, triggered_q, closing_q, more_segments_q;

  event_t what;
  logic packet, codes, overwrites, bounded, fits_window, fits_buffer, roomy, fires;
  granules_t body;
  fill_t free, room;
  action_e action;

  assign what = verdict_i.what;
  assign packet = is_packet(what.kind);
  assign codes = options_i.codes && packet;
  assign body = body_granules(verdict_i.kept, codes);

  assign overwrites = options_i.mode inside {ModeManual, ModeEvent};
  assign bounded = overwrites ? triggered_q : options_i.mode == ModeSnapshot;
  assign fits_window = !bounded || position_q + position_t'(body) < limit_q;

  // Both are signed in effect: triggers and closing records eat into what is kept back.
  assign free = fill_t'(OutputGranules - Closing) - (fill_t'(position_q) - drained_i);
  assign room = free - (triggered_q && !more_segments_q ? '0 : fill_t'(MaxRecord));
  assign fits_buffer = $signed(room) > $signed(fill_t'(body));
  assign roomy = $signed(room) >= $signed(fill_t'(MaxRecord + ShortRecord));
  // Only triggers that follow each other faster than the bus can take them lack room.
  assign fires = valid_i && verdict_i.trigger && (!triggered_q || more_segments_q) &&
      (triggers_o == '0 || $signed(free) > $signed(fill_t'(body)));

  always_comb begin
    if (!recording_i || !copy_ready_i || stop_reason_o != StopReasonNone) action = Wait;
    else if (closing_q) action = in_gap_q ? WriteGap : WriteEnd;
    else if (bounded && position_q >= limit_q) action = Close;
    else if (in_gap_q && (roomy || fires)) action = WriteGap;
    else if (!valid_i) action = Wait;
    else if (what.kind == KindEnd) action = Close;
    else if (fires) action = triggered_q ? Close : Record;
    else if (verdict_i.drop) action = Drop;
    else if (!fits_window) action = Close;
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
    if (action inside {WriteGap, WriteEnd}) begin
      result.header.time_ns = last_ns_q;
      result.header.kind = action == WriteGap ? KindGap : KindEnd;
      result.header.length = length_t'(GranuleBytes);
      result.header.original_length = length_t'(GranuleBytes);
      result.body_granules = 1;
      result.has_own_body = 1'b1;
      result.own_body = action == WriteGap ? gap_q : segment_end_t'{
          previous_start: 64'(previous_start_q) * GranuleBytes,
          trigger_position: triggered_q ? 64'(trigger_position_q) * GranuleBytes : '1
      };
    end else begin
      result.header.time_ns = what.time_ns;
      result.header.kind = what.kind;
      result.header.length = verdict_i.kept;
      result.header.original_length = what.length;
      result.header.errors = what.errors;
      result.header.dir = what.dir;
      result.header.trigger = fires;
      result.header.codes = codes;
      result.header.ext = what.ext;
      result.body_granules = body;
      result.has_own_body = what.kind == KindOutput;
      result.own_body = granule_t'(what.detail);
      if (!result.has_own_body) result.free_granules = body_granules(what.length, codes);
    end
    return result;
  endfunction

  function automatic position_t limit_after_trigger();
    position_t after;
    after = position_q + post_trigger_i;
    // An early trigger leaves part of the pre-trigger share unused; what follows may have it.
    return after > limit_q ? after : limit_q;
  endfunction

  task automatic advance(input granules_t granules);
    position_q <= position_q + position_t'(granules);
    last_granules_q <= granules;
  endtask

  task automatic start_segment(input logic [31:0] number, input position_t position);
    segment_o <= number;
    segment_start_o <= position;
    more_segments_q <= overwrites && number + 1'b1 < segments_i;
    limit_q <= position + window_i;
    last_granules_q <= '0;
    triggered_q <= 1'b0;
    closing_q <= 1'b0;
  endtask

  always_ff @(posedge clk_i) begin
    boundary_o <= 1'b0;
    if (copy_ready_i || !recording_i) copy_valid_o <= !(action inside {Wait, Close});
    if (!(action inside {Wait, Close})) copy_o <= copy();
    if (pop_o) last_ns_q <= what.time_ns;

    unique case (action)
      Record: begin
        advance(body + 1'b1);
        if (fires) begin
          triggered_q <= 1'b1;
          triggers_o <= triggers_o + 1'b1;
          trigger_position_q <= position_q;
          if (triggers_o == '0) trigger_ns_o <= what.time_ns;
          if (overwrites) limit_q <= limit_after_trigger();
        end
        if (packet) begin
          recorded_o <= recorded_o + 1'b1;
          if (recorded_o + 1'b1 == packet_limit_i) begin
            closing_q   <= 1'b1;
            finishing_q <= StopReasonCount;
          end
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
        advance(granules_t'(ShortRecord));
        in_gap_q <= 1'b0;
        gap_q <= '0;
      end
      Close: begin
        closing_q <= 1'b1;
        if (valid_i && what.kind == KindEnd && !(bounded && position_q >= limit_q)) begin
          last_ns_q   <= what.time_ns;
          finishing_q <= stop_reason_e'(what.detail[2:0]);
        end else if (!more_segments_q) begin
          finishing_q <= StopReasonBufferFull;
        end
      end
      WriteEnd: begin
        advance(granules_t'(ShortRecord));
        stop_reason_o <= finishing_q;
        if (finishing_q == StopReasonNone) begin
          start_segment(segment_o + 1'b1, position_q + position_t'(ShortRecord));
          previous_start_q <= segment_start_o;
          boundary_o <= 1'b1;
        end
      end
      default: ;
    endcase

    if (arm_i) begin
      start_segment('0, '0);
      position_q <= '0;
      previous_start_q <= '0;
      finishing_q <= StopReasonNone;
      stop_reason_o <= StopReasonNone;
      gap_q <= '0;
      in_gap_q <= 1'b0;
      last_ns_q <= '0;
      triggers_o <= '0;
      trigger_ns_o <= '0;
      recorded_o <= '0;
      dropped_o <= '0;
      lost_o <= '0;
    end else if (recording_i) begin
      assert (fill_t'(fill_t'(position_q) - drained_i) <= fill_t'(OutputGranules));
    end
  end
endmodule
