// Decides, in one cycle, what becomes of a candidate, which is an event that may become a record.
// It is recorded, dropped because the sequencer asks for that, or lost for lack of room. This
// module also decides when a segment or the run ends. Sizes are in granules of 16 bytes.
//
// The output buffer holds records until the DMA takes them. Admission never waits for it. A record
// that does not fit is lost, and so are those after it, until the largest record would fit, a
// trigger fires or the segment ends. A gap record then counts the losses. Two reserves are kept in
// the buffer: one for gap and end records, and one for a trigger's record while one may still come.
//
// A run has one or more segments. The window is the size that the user asked for each to have.
//
//   mode           the window
//   stream         Is not used
//   snapshot       Limits the segment from its start
//   event, manual  Limits it once it has a trigger. Until then, new records overwrite the oldest
//
// A segment ends when its window is full, or too full for the next record. It takes one trigger. If
// another segment follows, a second trigger ends this segment and becomes the trigger of that one.
// In the last segment, a second trigger is treated like any other event.
/* verilator lint_off MULTIDRIVEN */  // With --public-flat-rw, it takes a task for a process
module admission
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Largest = MaxRecord  // The largest record, in granules
) (
    input logic clk_i,
    input logic clear_i,  // A run is about to start
    input logic flush_i,  // No run is being recorded

    input mode_e           mode_i,
    input window_t         window_i,
    input window_t         post_trigger_i,  // The part of the window that starts with the trigger
    input logic [31:0]     segments_i,      // 0 counts as 1
    input logic [63:0]     packet_limit_i,  // Packets to record in the run; 0 means no limit
    input output_pointer_t drained_i,       // Granules that have left the output buffer

    // The head of the verdict queue. A candidate's `body` is its size without the header.
    input  logic       valid_i,
    input  candidate_t candidate_i,
    input  event_t     event_i,
    output logic       pop_o,

    input  logic       advance_i,  // The next stage takes the outputs
    output decision_t  decision_o,
    output candidate_t candidate_o,
    output event_t     event_o
);
  localparam int unsigned ShortRecordsReserve = 4 * ShortRecord;

  // These are signed, because trigger, gap and end records may take more than is left.
  typedef logic signed [$bits(position_t):0] wide_count_t;
  typedef logic signed [$bits(output_pointer_t):0] count_t;

  segment_state_e state_q;
  stop_reason_e stop_reason_q;   // Why the closing segment is the last. StopReasonNone if it is not
  logic [63:0] packets_left_q;
  logic [31:0] segments_left_q;  // Including this one
  logic more_segments_q;         // Another segment follows this one
  logic segment_triggered_q;
  logic run_triggered_q;
  logic in_gap_q;                // Something was lost since the last gap record

  count_t body;

  assign body = count_t'(candidate_i.body);

  // The window.

  wide_count_t window_left_q;    // It counts down even while the window is no limit
  logic window_far_from_full_q;  // Any record fits. Otherwise a count_t can hold window_left_q
  logic overwrites;              // In this mode, records before the trigger may be overwritten
  logic window_nearly_full;      // The window is a limit now, and a record may not fit
  logic window_full;
  logic fits_window;

  // Whether 4096 granules or more are left. That is over two of the largest records, so
  // window_far_from_full_q may lag by a cycle.
  function automatic logic is_far_from_full(input wide_count_t left);
    return !left[$high(left)] && left >> ($bits(count_t) - 2) != 0;
  endfunction

  assign overwrites = mode_i inside {ModeManual, ModeEvent};
  assign window_nearly_full = !window_far_from_full_q &&
      (overwrites ? segment_triggered_q : mode_i == ModeSnapshot);
  assign window_full = window_nearly_full &&
      (window_left_q[$bits(count_t)-1] || count_t'(window_left_q) == 0);
  assign fits_window = !window_nearly_full || body < count_t'(window_left_q);

  // The output buffer. A header is one granule, so a record fits if body < free_q.

  output_pointer_t write_pointer_q;
  count_t free_q;                 // Free granules, less ShortRecordsReserve
  logic expects_trigger;          // A trigger may still come, so room is kept back for it
  logic fits_using_reserve;       // The candidate fits if it may use that room too
  logic fits_buffer;              // It fits and leaves that room free
  logic has_room_for_any_record;  // A gap record and the largest record would both fit that way
  logic fires;                    // The candidate is the trigger of this segment or of the next

  assign expects_trigger = !segment_triggered_q || more_segments_q;
  assign fits_using_reserve = body < free_q;
  assign fits_buffer = expects_trigger ? count_t'(candidate_i.body_and_reserve) < free_q :
      fits_using_reserve;
  assign has_room_for_any_record = expects_trigger ?
      free_q >= count_t'(2 * Largest + ShortRecord) : free_q >= count_t'(Largest + ShortRecord);
  // The run's first trigger always has room. A later one may find the reserve still in use, and
  // is then treated like any other event.
  assign fires = valid_i && candidate_i.verdict.trigger && expects_trigger &&
      (!run_triggered_q || fits_using_reserve);

  // The decision.

  logic open;        // The segment can take a record in this cycle
  logic closing;     // The segment can take its last gap record or its end record in this cycle
  logic gap_first;   // The gap is over, and its record comes before the candidate
  logic stops;       // The candidate is the one that asks for the run to end
  logic judging;     // Any other is being decided. If not popped, it closes the segment
  logic would_lose;  // The candidate would be lost, or reports a loss in an earlier stage

  assign open = advance_i && state_q == SegmentOpen && !window_full;
  assign closing = advance_i && state_q == SegmentClosing;
  assign gap_first = in_gap_q && (has_room_for_any_record || fires);
  assign stops = open && !gap_first && valid_i && candidate_i.is_end;
  assign judging = open && !gap_first && valid_i && !candidate_i.is_end;
  assign would_lose = in_gap_q || !fits_buffer || candidate_i.is_gap;
  assign pop_o = judging &&
      (fires ? !segment_triggered_q : candidate_i.verdict.drop || fits_window);

  // At most one of these six is set.
  logic record;
  logic drop;
  logic lose;
  logic write_gap;
  logic close;
  logic write_end;

  assign record = pop_o && (fires || !(candidate_i.verdict.drop || would_lose));
  assign drop = judging && !fires && candidate_i.verdict.drop;
  assign lose = judging && !fires && !candidate_i.verdict.drop && fits_window && would_lose;
  assign write_gap = (closing && in_gap_q) || (open && gap_first);
  assign close = (advance_i && state_q == SegmentOpen && window_full) || stops ||
      (judging && !pop_o);
  assign write_end = closing && !in_gap_q;

  task automatic open_segment(input logic [31:0] segments_left, input logic more_segments);
    state_q <= SegmentOpen;
    segments_left_q <= segments_left;
    more_segments_q <= overwrites && more_segments;
    segment_triggered_q <= 1'b0;
    window_left_q <= wide_count_t'(window_i);
    window_far_from_full_q <= is_far_from_full(wide_count_t'(window_i));
  endtask

  // Accounts for a record. `free` is the room in the output buffer without it.
  task automatic allocate(input output_pointer_t free, input granules_t size);
    write_pointer_q <= write_pointer_q + output_pointer_t'(size);
    free_q <= count_t'(signed'(free - output_pointer_t'(size)));
    window_left_q <= window_left_q - wide_count_t'(size);
  endtask

  always_ff @(posedge clk_i) begin
    output_pointer_t free;

    if (advance_i) begin
      decision_o <= '{record: record, drop: drop, lose: lose, write_gap: write_gap,
                      write_end: write_end, trigger: fires && record, take_time: pop_o || stops,
                      stop_reason: stop_reason_q};
      if (valid_i) begin
        candidate_o <= candidate_i;
        event_o <= event_i;
      end
    end

    free = output_pointer_t'(OutputGranules - ShortRecordsReserve) + drained_i - write_pointer_q;
    free_q <= count_t'(signed'(free));
    window_far_from_full_q <= is_far_from_full(window_left_q);
    if (write_gap || write_end) allocate(free, granules_t'(ShortRecord));
    if (record) begin
      allocate(free, candidate_i.size);
      if (fires) begin
        {segment_triggered_q, run_triggered_q} <= '1;
        // At least post_trigger_i is left for the trigger and what follows it. If the trigger comes
        // before the earlier part of the window is full, they get the rest of that part too.
        if (overwrites && window_left_q < wide_count_t'(post_trigger_i)) begin
          window_left_q <= wide_count_t'(post_trigger_i) - wide_count_t'(candidate_i.size);
          window_far_from_full_q <= is_far_from_full(wide_count_t'(post_trigger_i));
        end
      end
      if (candidate_i.packet) begin
        packets_left_q <= packets_left_q - 1'b1;
        if (packets_left_q == 1) begin
          state_q <= SegmentClosing;
          stop_reason_q <= StopReasonCount;
        end
      end
    end
    if (lose || write_gap) in_gap_q <= lose;
    if (close) begin
      state_q <= SegmentClosing;
      if (stops) stop_reason_q <= stop_reason_e'(event_i.detail[2:0]);
      else if (!more_segments_q) stop_reason_q <= StopReasonBufferFull;
    end
    if (write_end) begin
      if (stop_reason_q != StopReasonNone) state_q <= SegmentNone;
      else open_segment(segments_left_q - 1'b1, segments_left_q > 2);
    end

    if (clear_i) begin
      open_segment(segments_i, segments_i > 1);
      write_pointer_q <= '0;
      packets_left_q <= packet_limit_i;
      stop_reason_q <= StopReasonNone;
      {in_gap_q, run_triggered_q, decision_o} <= '0;
    end else if (flush_i) begin
      state_q <= SegmentNone;
    end else begin
      // The output buffer never overflows.
      assert (output_pointer_t'(write_pointer_q - drained_i) <= output_pointer_t'(OutputGranules));
      // A cycle does one thing, and each candidate that is popped is accounted for.
      assert ($onehot0({record, drop, lose, write_gap, close, write_end}));
      assert (pop_o == (record || drop || lose));
    end
  end
endmodule
/* verilator lint_on MULTIDRIVEN */
