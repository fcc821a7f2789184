// Tells the host where records start in the ring. When a ring has been overwritten, its oldest
// bytes are in the middle of some record, so the host needs a known position to read from. With
// these registers it can read before the end record comes, or when there will be none.
//
// A landmark is such a position: the trigger's record, the end of a segment, or the first record
// in a page. Landmarks are found in the rows on their way to the output buffer. They then wait in
// a FIFO until committed_i has passed them. So the outputs only ever point at what is in memory,
// even after a bus error.
module landmarks
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    // Only a few fields of a header are read, and only the low bits of the position.
    /* verilator lint_off UNUSEDSIGNAL */
    input row_count_t      count_i,      // The granules in row_i, which are all of one record
    input row_t            row_i,
    input position_t       committed_i,  // All before this position is in memory
    /* verilator lint_on UNUSEDSIGNAL */

    output logic      [31:0] closed_segments_o,  // How many segments are complete
    output position_t        closed_start_o,     // Where the newest of those starts
    output position_t        open_start_o,       // Where the segment being written starts
    output logic             has_trigger_o,      // That segment has a trigger
    output position_t        trigger_o,          // Where the trigger's record starts
    output position_t        record_o            // The newest landmark of any kind
);
  // Inside, positions have only their low bits. The output buffer and the outstanding bursts hold
  // less than 2 * OutputGranules, so the difference of two such positions tells which is ahead.
  localparam int unsigned LowBits = $clog2(OutputGranules) + 2;
  localparam int unsigned PageBits = $clog2(PageBytes / GranuleBytes);
  // A segment has two landmarks in three granules at most, and a burst stays within one segment.
  localparam int unsigned QueueDepth = OutputGranules;
  typedef logic [LowBits-1:0] low_t;

  typedef struct packed {
    logic ends_segment;  // `position` is the end of an end record, not the start of a record
    logic trigger;  // The record is the trigger's
    low_t position;
  } landmark_t;

  // Finding landmarks takes three stages, and a name's digit is its stage.
  //  1. Reads the row's first granule as if it were a record's header.
  //  2. Works out the size of that record.
  //  3. Knows whether a record does start there, and pushes it if it is a landmark.
  low_t written_q;  // The position of row_i
  row_count_t count1_q;
  landmark_t landmark1_q;
  length_t length1_q;  // The header's length field
  logic codes1_q;  // The header says that the record has raw codes
  row_count_t count2_q;
  landmark_t landmark2_q;
  granules_t size2_q;
  landmark_t landmark3_q;
  granules_t remaining_q;  // Of the record that is passing; 0 between records
  logic [LowBits-PageBits-1:0] last_page_q;  // The page in which the record before started
  logic push_q;

  always_ff @(posedge clk_i) begin
    push_q   <= 1'b0;
    count1_q <= count_i;
    count2_q <= count1_q;
    if (count_i != '0) begin
      /* verilator lint_off UNUSEDSIGNAL */
      record_header_t header;
      /* verilator lint_on UNUSEDSIGNAL */
      header = row_i[bank_t'(written_q)];
      landmark1_q <= '{ends_segment: header.kind == KindEnd, trigger: header.trigger,
                       position: written_q};
      length1_q <= header.length;
      codes1_q <= header.codes;
      written_q <= written_q + low_t'(count_i);
    end
    if (count1_q != '0) begin
      landmark2_q <= landmark1_q;
      if (landmark1_q.ends_segment) begin
        landmark2_q.position <= landmark1_q.position + low_t'(ShortRecord);
      end
      size2_q <= body_granules(length1_q, codes1_q) + 1'b1;
    end
    if (count2_q != '0) begin
      // A row never reaches past the end of its record.
      assert (clear_i || granules_t'(count2_q) <= (remaining_q == '0 ? size2_q : remaining_q));
      remaining_q <= (remaining_q == '0 ? size2_q : remaining_q) - granules_t'(count2_q);
      if (remaining_q == '0) begin
        landmark3_q <= landmark2_q;
        last_page_q <= landmark2_q.position[LowBits-1:PageBits];
        push_q <= landmark2_q.ends_segment || landmark2_q.trigger ||
            landmark2_q.position[LowBits-1:PageBits] != last_page_q;
      end
    end
    if (clear_i) {written_q, count1_q, count2_q, remaining_q, last_page_q, push_q} <= '0;
  end

  logic oldest_valid;
  landmark_t oldest;
  logic pop_q;  // The oldest landmark is in memory
  logic [$clog2(QueueDepth):0] unused_level;

  sync_fifo #(
      .Width($bits(landmark_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (push_q),
      .data_i (landmark3_q),
      .valid_o(oldest_valid),
      .data_o (oldest),
      .pop_i  (pop_q),
      .level_o(unused_level)
  );

  // A landmark takes one cycle to be compared, one to become record_o, and one to be copied
  // from there to the other outputs.
  logic closed_q;  // record_o has just become the end of a segment
  logic triggered_q;  // record_o has just become the trigger's record

  always_ff @(posedge clk_i) begin
    low_t committed_past;  // Negative until committed_i reaches the landmark
    committed_past = low_t'(committed_i) - oldest.position;
    pop_q <= oldest_valid && !pop_q && !committed_past[LowBits-1] &&
        (oldest.ends_segment || committed_past != '0);

    {closed_q, triggered_q} <= pop_q ? {oldest.ends_segment, oldest.trigger} : '0;
    if (pop_q) begin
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
      {pop_q, closed_q, triggered_q, has_trigger_o} <= '0;
      {closed_segments_o, closed_start_o, open_start_o, record_o} <= '0;
    end
  end
endmodule
