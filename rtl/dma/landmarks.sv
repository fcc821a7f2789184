// Tells the host where records start in what is committed, so that it can read a ring that was
// overwritten without waiting for the end record, or when there will be none.
//
// A landmark is a trigger's record, the end of a segment, or the first record in a page. It is
// found in the rows on their way to the output buffer, and queued until `committed_i` has passed
// it. So the outputs only ever point at what is in memory, after a bus error too.
module landmarks
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    // A row holds granules of one record. Only a few fields of a header are read, and only the low
    // bits of the position.
    /* verilator lint_off UNUSEDSIGNAL */
    input logic      [2:0] count_i,
    input row_t            row_i,
    input position_t       committed_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output logic      [31:0] closed_segments_o,
    output position_t        closed_start_o,     // Of the newest closed segment
    output position_t        open_start_o,
    output logic             has_trigger_o,      // The open segment
    output position_t        trigger_o,
    output position_t        record_o
);
  // The output buffer and the open bursts hold less than 2 * OutputGranules, so the difference of
  // two such positions tells which is ahead.
  localparam int unsigned LowBits = $clog2(OutputGranules) + 2;
  localparam int unsigned PageBits = $clog2(PageBytes / GranuleBytes);
  // A segment has two landmarks in three granules at most, and a burst stays within one segment.
  localparam int unsigned QueueDepth = OutputGranules;
  typedef logic [LowBits-1:0] low_t;

  typedef struct packed {
    logic closes;   // `position` is the end of an end record, and otherwise the start of a record
    logic trigger;
    low_t position;
  } landmark_t;

  // Stage 1 takes the row's first granule for a header, and stage 2 works out that record's size.
  // Stage 3 knows whether a record does start there.
  low_t written_q;
  logic [2:0] count1_q, count2_q;
  landmark_t landmark1_q, landmark2_q, landmark3_q;
  length_t length1_q;
  logic codes1_q;
  granules_t size2_q;
  granules_t left_q;  // Of the record that is passing
  logic [LowBits-PageBits-1:0] marked_page_q;
  logic push_q;

  always_ff @(posedge clk_i) begin
    push_q   <= 1'b0;
    count1_q <= count_i;
    count2_q <= count1_q;
    if (count_i != '0) begin
      /* verilator lint_off UNUSEDSIGNAL */
      record_header_t header;
      /* verilator lint_on UNUSEDSIGNAL */
      header = row_i[written_q[1:0]];
      landmark1_q <= '{closes: header.kind == KindEnd, trigger: header.trigger,
                       position: written_q};
      length1_q <= header.length;
      codes1_q <= header.codes;
      written_q <= written_q + low_t'(count_i);
    end
    if (count1_q != '0) begin
      landmark2_q <= landmark1_q;
      if (landmark1_q.closes) landmark2_q.position <= landmark1_q.position + low_t'(ShortRecord);
      size2_q <= body_granules(length1_q, codes1_q) + 1'b1;
    end
    if (count2_q != '0) begin
      left_q <= (left_q == '0 ? size2_q : left_q) - granules_t'(count2_q);
      if (left_q == '0) begin
        landmark3_q <= landmark2_q;
        marked_page_q <= landmark2_q.position[LowBits-1:PageBits];
        push_q <= landmark2_q.closes || landmark2_q.trigger ||
            landmark2_q.position[LowBits-1:PageBits] != marked_page_q;
      end
    end
    if (clear_i) {written_q, count1_q, count2_q, left_q, marked_page_q, push_q} <= '0;
  end

  logic queued, reached_q;
  landmark_t oldest;
  logic [$clog2(QueueDepth):0] unused_level;

  sync_fifo #(
      .Width($bits(landmark_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (push_q),
      .data_i (landmark3_q),
      .valid_o(queued),
      .data_o (oldest),
      .pop_i  (reached_q),
      .level_o(unused_level)
  );

  // A landmark takes one cycle to be compared, one to become record_o, and one to be copied on.
  logic closed_q, triggered_q;

  always_ff @(posedge clk_i) begin
    low_t beyond;
    beyond = low_t'(committed_i) - oldest.position;
    reached_q <= queued && !reached_q && !beyond[LowBits-1] && (oldest.closes || beyond != '0);

    {closed_q, triggered_q} <= reached_q ? {oldest.closes, oldest.trigger} : '0;
    if (reached_q) begin
      record_o[LowBits-1:0] <= oldest.position;
      if (oldest.position < low_t'(record_o)) begin
        record_o[$high(record_o):LowBits] <= record_o[$high(record_o):LowBits] + 1'b1;
      end
    end

    if (triggered_q) {has_trigger_o, trigger_o} <= {1'b1, record_o};
    if (closed_q) begin
      closed_segments_o <= closed_segments_o + 1'b1;
      closed_start_o <= open_start_o;
      open_start_o <= record_o;
      has_trigger_o <= 1'b0;
    end

    if (clear_i) begin
      {reached_q, closed_q, triggered_q, has_trigger_o} <= '0;
      {closed_segments_o, closed_start_o, open_start_o, record_o} <= '0;
    end
  end
endmodule
