// Carries out what admission decides: gives the copier its orders, and keeps the run's positions
// and counts.
module ledger
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic arm_i,
    input logic recording_i,

    // Taken when copy_ready_i is high.
    input decision_t  decision_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input candidate_t candidate_i,  // What the sequencer asked for no longer matters
    /* verilator lint_on UNUSEDSIGNAL */

    input  logic  copy_ready_i,
    output logic  copy_valid_o,
    output copy_t copy_o,

    output stop_reason_e        stop_reason_o,    // Set once the last record is on its way
    output logic                triggered_o,
    output time_t               trigger_ns_o,
    output logic         [31:0] triggers_o,
    output logic         [31:0] segment_o,
    output position_t           segment_start_o,
    output logic                boundary_o,       // segment_start_o has just changed
    output logic         [63:0] recorded_o,
    output logic         [63:0] dropped_o,
    output logic         [63:0] lost_o
);
  position_t position_q, trigger_position_q, previous_start_q;
  granules_t last_granules_q;
  gap_t gap_q;
  time_t last_ns_q;
  logic has_trigger_q;  // The current segment

  event_t what;
  logic writes_short, writes;

  assign what = candidate_i.verdict.what;
  assign writes_short = decision_i.writes_gap || decision_i.writes_end;
  assign writes = writes_short || decision_i.records;

  function automatic gap_t loss();
    loss_t front_end;
    front_end = what.detail;
    if (candidate_i.is_gap) begin
      return '{others: 64'(front_end.others), packets: 64'(front_end.packets)};
    end
    return '{others: 64'(!candidate_i.packet), packets: 64'(candidate_i.packet)};
  endfunction

  function automatic copy_t copy();
    copy_t result;
    result = '0;
    result.header.previous_granules = last_granules_q;
    if (writes_short) begin
      result.header.time_ns = last_ns_q;
      result.header.kind = decision_i.writes_gap ? KindGap : KindEnd;
      result.header.length = length_t'(GranuleBytes);
      result.header.original_length = length_t'(GranuleBytes);
      result.granules = granules_t'(ShortRecord);
      result.has_own_body = 1'b1;
      result.own_body = decision_i.writes_gap ? gap_q : segment_end_t'{
          previous_start: 64'(previous_start_q) * GranuleBytes,
          trigger_position: has_trigger_q ? 64'(trigger_position_q) * GranuleBytes : '1
      };
    end else begin
      result.header.time_ns = what.time_ns;
      result.header.kind = what.kind;
      result.header.length = candidate_i.verdict.kept;
      result.header.original_length = what.length;
      result.header.errors = what.errors;
      result.header.dir = what.dir;
      result.header.trigger = decision_i.fires;
      result.header.codes = candidate_i.codes;
      result.header.ext = what.ext;
      if (decision_i.records) result.granules = candidate_i.size;
      result.has_own_body = what.kind == KindOutput;
      result.own_body = granule_t'(what.detail);
      if (!result.has_own_body) begin
        result.free_granules = body_granules(what.length, candidate_i.codes);
      end
    end
    return result;
  endfunction

  task automatic start_segment(input logic [31:0] number, input position_t position);
    segment_o <= number;
    segment_start_o <= position;
    last_granules_q <= '0;
    has_trigger_q <= 1'b0;
  endtask

  always_ff @(posedge clk_i) begin
    boundary_o <= 1'b0;
    if (copy_ready_i) copy_valid_o <= writes || decision_i.drops || decision_i.loses;
    if (!recording_i) copy_valid_o <= 1'b0;
    if (copy_ready_i && (writes || decision_i.dates)) begin
      granules_t granules;
      position_t after;
      granules = decision_i.records ? candidate_i.size : granules_t'(ShortRecord);
      after = position_q + position_t'(granules);
      copy_o <= copy();
      if (decision_i.dates) last_ns_q <= what.time_ns;
      if (decision_i.fires) begin
        if (!triggered_o) trigger_ns_o <= what.time_ns;
        {triggered_o, has_trigger_q} <= '1;
        triggers_o <= triggers_o + 1'b1;
        trigger_position_q <= position_q;
      end
      if (writes) begin
        position_q <= after;
        last_granules_q <= granules;
      end

      if (decision_i.records && candidate_i.packet) recorded_o <= recorded_o + 1'b1;
      if (decision_i.drops && candidate_i.packet) dropped_o <= dropped_o + 1'b1;
      if (decision_i.loses) begin
        gap_t lost;
        lost = loss();
        gap_q  <= '{others: gap_q.others + lost.others, packets: gap_q.packets + lost.packets};
        lost_o <= lost_o + lost.packets;
      end
      if (decision_i.writes_gap) gap_q <= '0;
      if (decision_i.writes_end) begin
        stop_reason_o <= decision_i.finishing;
        if (decision_i.finishing == StopReasonNone) begin
          previous_start_q <= segment_start_o;
          start_segment(segment_o + 1'b1, after);
          boundary_o <= 1'b1;
        end
      end
    end

    if (arm_i) begin
      start_segment('0, '0);
      position_q <= '0;
      previous_start_q <= '0;
      stop_reason_o <= StopReasonNone;
      gap_q <= '0;
      last_ns_q <= '0;
      triggered_o <= 1'b0;
      triggers_o <= '0;
      trigger_ns_o <= '0;
      recorded_o <= '0;
      dropped_o <= '0;
      lost_o <= '0;
    end
  end
endmodule
