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

    input mode_e          mode_i,
    input window_t        window_i,
    input window_t        post_trigger_i,
    input logic    [31:0] segments_i,
    input logic    [63:0] packet_limit_i,

    input  logic       valid_i,
    input  candidate_t candidate_i,
    output logic       pop_o,

    input fill_t drained_i,  // Position up to which the buffer is free

    input  logic       ready_i,
    output decision_t  decision_o,
    output candidate_t candidate_o
);
  localparam int unsigned MaxRecord = 1 + MaxBodyGranules;
  localparam int unsigned Closing = 4 * ShortRecord;
  typedef logic signed [$bits(position_t):0] left_t;

  fill_t position_q;
  // Triggers and closing records eat into what is kept back, so this may be negative.
  logic signed [$bits(fill_t)-1:0] free_q;
  left_t left_q;  // Of the window
  logic [63:0] packets_left_q;
  logic [31:0] segments_left_q;
  stop_reason_e finishing_q;  // Why the segment that is closing is the last
  logic in_gap_q, triggered_q, ever_triggered_q, closing_q, more_segments_q, ended_q;

  logic overwrites, bounded, vast, window_full, fits_window, reserving, fits_free, fits_buffer;
  logic roomy, fires, is_end;
  logic signed [$bits(fill_t)-1:0] body;
  action_e action;

  assign body = fill_t'(candidate_i.body);
  assign is_end = candidate_i.verdict.what.kind == KindEnd;
  assign overwrites = mode_i inside {ModeManual, ModeEvent};
  assign bounded = overwrites ? triggered_q : mode_i == ModeSnapshot;

  assign vast = left_q[$high(left_q)-1:$bits(granules_t)] != '0;
  assign window_full = bounded && (left_q[$high(left_q)] || left_q == 0);
  assign fits_window = !bounded || vast || candidate_i.body < granules_t'(left_q);

  assign reserving = !triggered_q || more_segments_q;
  assign fits_free = body < free_q;
  assign fits_buffer = reserving ? body < free_q - signed'(fill_t'(MaxRecord)) : fits_free;
  assign roomy = reserving ? 32'(free_q) >= signed'(2 * MaxRecord + ShortRecord) :
      32'(free_q) >= signed'(MaxRecord + ShortRecord);
  // Only triggers that follow each other faster than the bus can take them lack room.
  assign fires = valid_i && candidate_i.verdict.trigger && reserving &&
      (!ever_triggered_q || fits_free);

  always_comb begin
    if (!recording_i || !ready_i || ended_q) action = Wait;
    else if (closing_q) action = in_gap_q ? WriteGap : WriteEnd;
    else if (window_full) action = Close;
    else if (in_gap_q && (roomy || fires)) action = WriteGap;
    else if (!valid_i) action = Wait;
    else if (is_end) action = Close;
    else if (fires) action = triggered_q ? Close : Record;
    else if (candidate_i.verdict.drop) action = Drop;
    else if (!fits_window) action = Close;
    else if (in_gap_q || !fits_buffer || candidate_i.verdict.what.kind == KindGap) action = Lose;
    else action = Record;
  end

  assign pop_o = action inside {Record, Drop, Lose};

  task automatic advance(input granules_t granules);
    position_q <= position_q + fill_t'(granules);
    free_q <= fill_t'(OutputGranules - Closing) - position_q + drained_i - fill_t'(granules);
    left_q <= left_q - left_t'(granules);
  endtask

  task automatic start_segment(input logic [31:0] left, input logic more);
    segments_left_q <= left;
    more_segments_q <= overwrites && more;
    left_q <= left_t'(window_i);
    triggered_q <= 1'b0;
    closing_q <= 1'b0;
  endtask

  always_ff @(posedge clk_i) begin
    logic stops;
    stops = action == Close && valid_i && is_end && !window_full;
    if (ready_i || !recording_i) begin
      decision_o <= '{action: action, fires: fires && action == Record, dates: pop_o || stops,
                      finishing: finishing_q};
      if (valid_i) candidate_o <= candidate_i;
    end

    free_q <= fill_t'(OutputGranules - Closing) - position_q + drained_i;
    unique case (action)
      Record: begin
        advance(candidate_i.size);
        if (fires) begin
          triggered_q <= 1'b1;
          ever_triggered_q <= 1'b1;
          // An early trigger leaves part of the pre-trigger share unused; what follows may have it.
          if (overwrites && left_q < left_t'(post_trigger_i)) begin
            left_q <= left_t'(post_trigger_i) - left_t'(candidate_i.size);
          end
        end
        if (candidate_i.packet) begin
          packets_left_q <= packets_left_q - 1'b1;
          if (packets_left_q == 1) begin
            closing_q   <= 1'b1;
            finishing_q <= StopReasonCount;
          end
        end
      end
      Lose: in_gap_q <= 1'b1;
      WriteGap: begin
        advance(granules_t'(ShortRecord));
        in_gap_q <= 1'b0;
      end
      Close: begin
        closing_q <= 1'b1;
        if (stops) finishing_q <= stop_reason_e'(candidate_i.verdict.what.detail[2:0]);
        else if (!more_segments_q) finishing_q <= StopReasonBufferFull;
      end
      WriteEnd: begin
        advance(granules_t'(ShortRecord));
        if (finishing_q != StopReasonNone) ended_q <= 1'b1;
        else start_segment(segments_left_q - 1'b1, segments_left_q > 2);
      end
      default: ;
    endcase

    if (arm_i) begin
      start_segment(segments_i, segments_i > 1);
      position_q <= '0;
      packets_left_q <= packet_limit_i;
      finishing_q <= StopReasonNone;
      {in_gap_q, ever_triggered_q, ended_q} <= '0;
    end else if (recording_i) begin
      assert (fill_t'(position_q - drained_i) <= fill_t'(OutputGranules));
    end
  end
endmodule
