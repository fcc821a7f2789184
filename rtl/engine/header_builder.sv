// Turns each of admission's decisions into a command for the copier, in one cycle. It makes the
// record's header, and the bodies that are in no ingress buffer: those of gap, end and output
// records. For them it keeps the positions of the segment, and the counts of what was lost.
/* verilator lint_off MULTIDRIVEN */  // With --public-flat-rw, it takes a task for a process
module header_builder
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,  // A run is about to start
    input logic flush_i,  // No run is being recorded

    input logic       advance_i,    // Takes the decision, and the copier takes copy_o
    input decision_t  decision_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input candidate_t candidate_i,  // What only admission needs is not used here
    input event_t     event_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input loss_t      loss_i,       // What to count if the event is lost

    output logic  copy_valid_o,
    output copy_t copy_o,

    output stop_reason_e stop_reason_o,  // Set once the run's last record is in copy_o
    output logic [31:0]  segment_o,      // The number of the open segment
    output position_t    segment_start_o,
    output logic         boundary_o      // segment_start_o has just changed
);
  position_t position_q;       // Where the next record starts
  granules_t previous_size_q;  // Of the record before, or 0 at the start of a segment

  // For gap and end records.
  time_t last_event_ns_q;
  gap_t gap_q;                  // What was lost since the last gap record
  logic has_trigger_q;          // The open segment has its trigger
  position_t trigger_position_q;
  position_t previous_start_q;  // Of the segment before the open one

  logic writes_short;
  logic writes;

  assign writes_short = decision_i.write_gap || decision_i.write_end;
  assign writes = writes_short || decision_i.record;

  // The command for a gap record or an end record.
  function automatic copy_t short_copy();
    copy_t copy;
    copy = '0;
    copy.granules = granules_t'(ShortRecord);
    copy.header.time_ns = last_event_ns_q;
    copy.header.kind = decision_i.write_gap ? KindGap : KindEnd;
    copy.header.length = length_t'(GranuleBytes);
    copy.header.original_length = length_t'(GranuleBytes);
    copy.header.previous_granules = previous_size_q;
    copy.has_inline_body = 1'b1;
    copy.inline_body = decision_i.write_gap ? gap_q : segment_end_t'{
        previous_start: 64'(previous_start_q) * GranuleBytes,
        trigger_position: has_trigger_q ? 64'(trigger_position_q) * GranuleBytes : '1
    };
    return copy;
  endfunction

  // The command for an event. Its whole body is freed, however much of it is recorded.
  function automatic copy_t event_copy();
    copy_t copy;
    copy = '0;
    if (decision_i.record) copy.granules = candidate_i.size;
    copy.header.time_ns = event_i.time_ns;
    copy.header.kind = event_i.kind;
    copy.header.length = candidate_i.verdict.kept_bytes;
    copy.header.original_length = event_i.length;
    copy.header.previous_granules = previous_size_q;
    copy.header.errors = event_i.errors;
    copy.header.dir = event_i.dir;
    copy.header.carried = event_i.carried;
    copy.source = event_i.source;
    copy.header.trigger = decision_i.trigger;
    copy.header.codes = candidate_i.with_sideband;
    copy.header.ext = event_i.ext;
    copy.has_inline_body = event_i.kind == KindOutput;
    copy.inline_body = granule_t'(event_i.detail);
    if (!copy.has_inline_body) begin
      copy.free_granules = body_granules(event_i.length, candidate_i.with_sideband);
    end
    return copy;
  endfunction

  task automatic start_segment(input logic [31:0] number, input position_t position);
    segment_o <= number;
    segment_start_o <= position;
    previous_size_q <= '0;
    has_trigger_q <= 1'b0;
  endtask

  always_ff @(posedge clk_i) begin
    boundary_o <= 1'b0;
    if (advance_i) copy_valid_o <= writes || decision_i.drop || decision_i.lose;
    if (flush_i) copy_valid_o <= 1'b0;

    if (advance_i && (writes || decision_i.take_time)) begin
      granules_t size;
      position_t next_position;
      size = decision_i.record ? candidate_i.size : granules_t'(ShortRecord);
      next_position = position_q + position_t'(size);

      copy_o <= writes_short ? short_copy() : event_copy();
      if (writes) begin
        position_q <= next_position;
        previous_size_q <= size;
      end
      if (decision_i.take_time) last_event_ns_q <= event_i.time_ns;
      if (decision_i.trigger) begin
        has_trigger_q <= 1'b1;
        trigger_position_q <= position_q;
      end
      if (decision_i.lose) begin
        gap_q <= '{others: gap_q.others + 64'(loss_i.others),
                   packets: gap_q.packets + 64'(loss_i.packets)};
      end
      if (decision_i.write_gap) gap_q <= '0;
      if (decision_i.write_end) begin
        stop_reason_o <= decision_i.stop_reason;
        if (decision_i.stop_reason == StopReasonNone) begin
          previous_start_q <= segment_start_o;
          start_segment(segment_o + 1'b1, next_position);
          boundary_o <= 1'b1;
        end
      end

      // A segment has at most one trigger, and all its losses are reported before its end.
      assert (flush_i || !decision_i.trigger || !has_trigger_q);
      assert (flush_i || !decision_i.write_end || gap_q == '0);
      // Nothing follows the run's last record.
      assert (flush_i || stop_reason_o == StopReasonNone);
    end

    if (clear_i) begin
      start_segment('0, '0);
      position_q <= '0;
      previous_start_q <= '0;
      stop_reason_o <= StopReasonNone;
      gap_q <= '0;
      last_event_ns_q <= '0;
    end
  end
endmodule
/* verilator lint_on MULTIDRIVEN */
