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
  localparam int unsigned Closing = 4 * ShortRecord;
  typedef logic signed [$bits(position_t):0] left_t;
  typedef logic signed [$bits(fill_t):0] near_t;

  fill_t position_q;
  near_t free_q;  // Triggers and closing records eat into what is kept back, so it may be negative
  left_t left_q;  // Of the window
  logic far_q;  // So much is left that any record fits. Otherwise a near_t holds it
  logic [63:0] packets_left_q;
  logic [31:0] segments_left_q;
  stop_reason_e finishing_q;  // Why the segment that is closing is the last
  logic running_q, in_gap_q, triggered_q, ever_triggered_q, closing_q, more_segments_q;

  function automatic logic is_far(input left_t left);
    return !left[$high(left)] && left >> $bits(near_t) - 2 != 0;
  endfunction

  logic overwrites, tight, window_full, fits_window;
  logic reserving, fits_free, fits_buffer, roomy, fires;
  near_t body;

  assign body = near_t'(candidate_i.body);
  assign overwrites = mode_i inside {ModeManual, ModeEvent};
  assign tight = !far_q && (overwrites ? triggered_q : mode_i == ModeSnapshot);
  assign window_full = tight && (left_q[$bits(near_t)-1] || near_t'(left_q) == 0);
  assign fits_window = !tight || body < near_t'(left_q);

  assign reserving = !triggered_q || more_segments_q;
  assign fits_free = body < free_q;
  assign fits_buffer = reserving ? near_t'(candidate_i.reserved) < free_q : fits_free;
  assign roomy = reserving ? free_q >= near_t'(2 * MaxRecord + ShortRecord) :
      free_q >= near_t'(MaxRecord + ShortRecord);
  // Only triggers that follow each other faster than the bus can take them lack room.
  assign fires = valid_i && candidate_i.verdict.trigger && reserving &&
      (!ever_triggered_q || fits_free);

  // At most one of the actions is set.
  logic active, open, gap_first, judging, stops, wanted;
  logic records, drops, loses, writes_gap, closes, writes_end;

  assign active = running_q && ready_i;
  assign open = active && !closing_q && !window_full;
  assign gap_first = in_gap_q && (roomy || fires);
  assign stops = open && !gap_first && valid_i && candidate_i.ends;
  assign judging = open && !gap_first && valid_i && !candidate_i.ends;
  assign wanted = judging && !fires && !candidate_i.verdict.drop;

  assign writes_end = active && closing_q && !in_gap_q;
  assign writes_gap = (active && closing_q && in_gap_q) || (open && gap_first);
  assign closes = (active && !closing_q && window_full) || stops || (judging && !pop_o);
  assign drops = judging && !fires && candidate_i.verdict.drop;
  assign loses = wanted && fits_window && (in_gap_q || !fits_buffer || candidate_i.is_gap);
  assign records = pop_o && (fires ||
      !(candidate_i.verdict.drop || in_gap_q || !fits_buffer || candidate_i.is_gap));
  assign pop_o = judging && (fires ? !triggered_q : candidate_i.verdict.drop || fits_window);

  task automatic start_segment(input logic [31:0] left, input logic more);
    segments_left_q <= left;
    more_segments_q <= overwrites && more;
    left_q <= left_t'(window_i);
    far_q <= is_far(left_t'(window_i));
    triggered_q <= 1'b0;
    closing_q <= 1'b0;
  endtask

  always_ff @(posedge clk_i) begin
    fill_t free;

    if (ready_i) begin
      decision_o <= '{records: records, drops: drops, loses: loses, writes_gap: writes_gap,
                      writes_end: writes_end, fires: fires && records, dates: pop_o || stops,
                      finishing: finishing_q};
      if (valid_i) candidate_o <= candidate_i;
    end

    free = fill_t'(OutputGranules - Closing) + drained_i - position_q;
    free_q <= near_t'(signed'(free));
    far_q  <= is_far(left_q);
    if (writes_gap || writes_end) begin
      position_q <= position_q + fill_t'(ShortRecord);
      free_q <= near_t'(signed'(free - fill_t'(ShortRecord)));
      left_q <= left_q - left_t'(ShortRecord);
    end
    if (records) begin
      position_q <= position_q + fill_t'(candidate_i.size);
      free_q <= near_t'(signed'(free - fill_t'(candidate_i.size)));
      left_q <= left_q - left_t'(candidate_i.size);
      if (fires) begin
        {triggered_q, ever_triggered_q} <= '1;
        // An early trigger leaves part of the pre-trigger share unused; what follows may have it.
        if (overwrites && left_q < left_t'(post_trigger_i)) begin
          left_q <= left_t'(post_trigger_i) - left_t'(candidate_i.size);
          far_q  <= is_far(left_t'(post_trigger_i));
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
    if (loses || writes_gap) in_gap_q <= loses;
    if (closes) begin
      closing_q <= 1'b1;
      if (stops) finishing_q <= stop_reason_e'(candidate_i.verdict.what.detail[2:0]);
      else if (!more_segments_q) finishing_q <= StopReasonBufferFull;
    end
    if (writes_end) begin
      if (finishing_q != StopReasonNone) running_q <= 1'b0;
      else start_segment(segments_left_q - 1'b1, segments_left_q > 2);
    end

    if (arm_i) begin
      start_segment(segments_i, segments_i > 1);
      position_q <= '0;
      packets_left_q <= packet_limit_i;
      finishing_q <= StopReasonNone;
      {in_gap_q, ever_triggered_q, decision_o} <= '0;
      running_q <= 1'b1;
    end else if (recording_i) begin
      assert (fill_t'(position_q - drained_i) <= fill_t'(OutputGranules));
      assert ($onehot0({records, drops, loses, writes_gap, closes, writes_end}));
    end else begin
      running_q <= 1'b0;
    end
  end
endmodule
