// Buffers records, and writes them to the ring's pages in AXI4 bursts.
//
// Positions count granules, of 16 bytes, since the run began. Each of these four positions stays at
// or behind the one above it:
//
//   written_q     The granules before it have come into the buffer.
//   issued_q      Their burst's address has been sent.
//   drained_o     They have left the buffer on the data channel.
//   committed_o   They are in memory.
//
// A burst ends at the next multiple of 1 KiB at the latest, so it never crosses a 4 KiB page. It
// ends earlier at the end of a segment, or if it has waited FlushCycles for more data or for the
// host to make room. It may then start or end inside a beat, whose other bytes get no strobes.
//
// Each segment has its own pages, but positions run on. So a segment starts in its first page at
// the offset at which the segment before it ended.
module burst_writer
  import axi_pkg::*, dma_pkg::*, hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,
    input logic enable_i,  // It may start bursts

    input  row_count_t                      count_i,    // The granules in row_i
    input  row_t                            row_i,      // Granule n is at index n % Banks
    output logic [$clog2(OutputGranules):0] drained_o,

    input  logic                            boundary_i,      // A segment ends at boundary_at_i
    input  logic [$clog2(OutputGranules):0] boundary_at_i,
    output logic                            at_boundary_o,   // All of a segment has been issued
    input  logic                            next_segment_i,  // Go on to the next segment's pages

    input  logic        page_valid_i,
    input  logic [51:0] page_i,        // The page's address, without its low 12 bits
    output logic        page_pop_o,

    output logic    aw_valid_o,
    input  logic    aw_ready_i,
    output axi_ax_t aw_o,
    output logic    w_valid_o,
    input  logic    w_ready_i,
    output axi_w_t  w_o,
    input  logic    b_valid_i,
    input  logic    b_error_i,   // This response or an earlier one was an error

    input  position_t limit_i,          // The host has room for the granules before this position
    output position_t committed_o,
    output logic      all_committed_o,  // Nothing is buffered or outstanding. Errors are ignored
    output logic      quiet_o           // No burst is outstanding
);
  localparam int unsigned BurstGranules = 64;
  localparam int unsigned PageGranules = PageBytes / GranuleBytes;
  localparam int unsigned MaxBursts = 32;
  localparam int unsigned FlushCycles = 63;
  localparam int unsigned AddressBits = $clog2(OutputGranules);
  localparam int unsigned BusGranules = BusBytes / GranuleBytes;
  localparam int unsigned LaneBits = $clog2(BusGranules);
  typedef logic [LaneBits-1:0] lane_t;  // The place of a granule in a beat of the bus
  typedef logic [AddressBits:0] pointer_t;
  typedef logic [$clog2(BurstGranules):0] size_t;

  pointer_t written_q;
  position_t issued_q;
  logic issue;  // A burst starts: its address goes out in the next cycle
  logic [$clog2(MaxBursts):0] outstanding_bursts;  // Issued, and without a response so far
  logic [$clog2(MaxBursts):0] unsent_bursts;  // Issued, with data still in the buffer

  // Segment boundaries. Each is announced before any record beyond it is written. A segment has
  // at least three granules, its trigger's record and its end record. So the FIFO has room for all
  // the segments that the buffer can hold.
  logic has_boundary;
  pointer_t segment_end;  // The oldest boundary
  logic [$clog2(OutputGranules/2):0] boundaries;

  sync_fifo #(
      .Width($bits(pointer_t)),
      .Depth(OutputGranules / 2)
  ) u_boundaries (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (boundary_i),
      .data_i (boundary_at_i),
      .valid_o(has_boundary),
      .data_o (segment_end),
      .pop_i  (next_segment_i),
      .level_o(boundaries)
  );

  // The address channel. The next burst is planned in three stages, which start again after each
  // issue. Their inputs are up to three cycles old. That is safe, because written_q and limit_i
  // only grow.
  logic [2:0] plan_valid_q;  // Bit n: stage n + 1 has seen the present issued_q
  // Stage 1 measures distances from issued_q.
  pointer_t unissued_q;  // To written_q; 0 while a boundary is on its way through its FIFO
  pointer_t to_boundary_q;  // To segment_end
  logic had_boundary_q;  // to_boundary_q is valid
  size_t host_room_q;  // To limit_i, but at most a whole burst
  // Stage 2 takes the smaller of each pair.
  pointer_t available_q;  // The unissued granules of this segment
  logic ends_segment_q;  // They reach the segment's end
  size_t max_size_q;  // What the host's room and the next multiple of 1 KiB allow
  // Stage 3 decides.
  size_t size_q;  // The burst's granules
  logic ends_page_q;  // It fills its page
  logic burst_ready_q;  // It is complete, or has waited long enough

  logic [$clog2(FlushCycles+1)-1:0] waited_q;  // For how many cycles data has been available
  logic [$clog2(PageGranules)-1:0] page_offset;  // Of issued_q
  size_t to_burst_end;  // From issued_q to the next multiple of 1 KiB
  logic [63:0] aw_addr_q;
  logic [7:0] aw_len_q;

  assign aw_o = '{addr: aw_addr_q, len: aw_len_q, size: 3'($clog2(BusBytes)), burst: AxiBurstIncr};
  assign page_offset = issued_q[$bits(page_offset)-1:0];
  assign to_burst_end = size_t'(BurstGranules) - size_t'(issued_q[$clog2(BurstGranules)-1:0]);
  assign issue = plan_valid_q == '1 && burst_ready_q && enable_i && page_valid_i && !aw_valid_o &&
      32'(outstanding_bursts) < MaxBursts;
  assign page_pop_o = issue && ends_page_q;

  function automatic size_t host_room();
    position_t ahead;
    logic behind;
    {behind, ahead} = {1'b0, limit_i} - {1'b0, issued_q};
    if (behind) return '0;
    return ahead >= position_t'(BurstGranules) ? size_t'(BurstGranules) : size_t'(ahead);
  endfunction

  always_ff @(posedge clk_i) begin
    size_t size;
    logic  ends_segment;

    if (aw_ready_i) aw_valid_o <= 1'b0;
    if (issue) begin
      // A burst is not empty, has its data in the buffer, and keeps AXI's 4 KiB rule.
      assert (clear_i || (size_q != '0 && pointer_t'(size_q) <= written_q - pointer_t'(issued_q)));
      assert (clear_i || 32'(page_offset) + 32'(size_q) <= PageGranules);
      aw_valid_o <= 1'b1;
      aw_addr_q <= {page_i, page_offset[$high(page_offset):LaneBits], $clog2(BusBytes)'(0)};
      aw_len_q <= (8'(lane_t'(page_offset)) + 8'(size_q) - 1'b1) / 8'(BusGranules);
      issued_q <= issued_q + position_t'(size_q);
      waited_q <= '0;
    end else if (plan_valid_q[1] && available_q != '0 && 32'(waited_q) != FlushCycles) begin
      waited_q <= waited_q + 1'b1;
    end

    // Stage 3
    size = available_q < pointer_t'(max_size_q) ? size_t'(available_q) : max_size_q;
    size_q <= size;
    ends_page_q <= size == to_burst_end &&
        page_offset[$bits(page_offset)-1:$clog2(BurstGranules)] == '1;
    burst_ready_q <= size != '0 &&
        (size == to_burst_end || ends_segment_q || 32'(waited_q) == FlushCycles);

    // Stage 2
    ends_segment = had_boundary_q && to_boundary_q <= unissued_q;
    ends_segment_q <= ends_segment;
    available_q <= ends_segment ? to_boundary_q : unissued_q;
    max_size_q <= to_burst_end < host_room_q ? to_burst_end : host_room_q;

    // Stage 1
    host_room_q <= host_room();
    had_boundary_q <= has_boundary;
    to_boundary_q <= segment_end - pointer_t'(issued_q);
    unissued_q <= has_boundary || boundaries == '0 ? written_q - pointer_t'(issued_q) : '0;
    at_boundary_o <= has_boundary && segment_end == pointer_t'(issued_q) && !next_segment_i;

    plan_valid_q <= issue ? '0 : {plan_valid_q[1:0], 1'b1};
    written_q <= written_q + pointer_t'(count_i);
    // The buffer does not overflow.
    assert (clear_i || pointer_t'(written_q - drained_o) <= pointer_t'(OutputGranules));
    if (clear_i) {written_q, issued_q, waited_q, aw_valid_o, plan_valid_q, at_boundary_o} <= '0;
  end

  // The data channel. Each burst starts where the one before it ended, so the FIFO only needs to
  // say where it ends, as an offset within 1 KiB. The buffer's read register is WDATA, or on the
  // wide bus has it in one half.
  logic sending;  // An issued burst has data in the buffer
  logic [$clog2(BurstGranules)-1:0] last_granule;  // Of that burst
  logic send_beat;  // A beat is read from the buffer
  logic last_beat;  // It is the burst's last
  lane_t last_lane;  // The last granule of the beat that belongs to the burst
  row_t row;
  logic in_upper_half_q;
  bus_data_t w_data;
  bus_strobes_t w_strb_q;
  logic w_last_q;

  assign w_data = in_upper_half_q ? row[Banks-1-:BusGranules] : row[0+:BusGranules];
  assign w_o = '{data: w_data, strb: w_strb_q, last: w_last_q};

  sync_fifo #(
      .Width($bits(last_granule)),
      .Depth(MaxBursts)
  ) u_unsent (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (issue),
      .data_i ($bits(last_granule)'(size_t'(page_offset) + size_q - 1'b1)),
      .valid_o(sending),
      .data_o (last_granule),
      .pop_i  (send_beat && last_beat),
      .level_o(unsent_bursts)
  );

  assign send_beat = sending && (!w_valid_o || w_ready_i);
  assign last_beat =
      drained_o[$high(last_granule):LaneBits] == last_granule[$high(last_granule):LaneBits];
  assign last_lane = last_beat ? lane_t'(last_granule) : '1;

  granule_ram #(
      .Granules(OutputGranules)
  ) u_buffer (
      .clk_i,
      .write_count_i  (count_i),
      .write_address_i(written_q[AddressBits-1:0]),
      .write_banks_i  (row_i),
      .read_i         (send_beat),
      .blank_i        ('0),
      .read_address_i ({drained_o[AddressBits-1:$bits(bank_t)], bank_t'(0)}),
      .read_banks_o   (row)
  );

  always_ff @(posedge clk_i) begin
    if (w_ready_i) w_valid_o <= 1'b0;
    if (send_beat) begin
      for (int i = 0; i < BusGranules; i++) begin
        w_strb_q[i*GranuleBytes+:GranuleBytes] <=
            {GranuleBytes{i >= int'(lane_t'(drained_o)) && i <= int'(last_lane)}};
      end
      w_valid_o <= 1'b1;
      w_last_q <= last_beat;
      in_upper_half_q <= drained_o[LaneBits];
      drained_o <= {drained_o[AddressBits:LaneBits], last_lane} + 1'b1;
    end
    if (clear_i) {w_valid_o, drained_o} <= '0;
  end

  // The response channel. With a single ID, responses come in the order of the bursts.
  logic answer_expected;
  size_t answered_size;  // Of the oldest outstanding burst

  sync_fifo #(
      .Width($bits(size_t)),
      .Depth(MaxBursts)
  ) u_outstanding (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (issue),
      .data_i (size_q),
      .valid_o(answer_expected),
      .data_o (answered_size),
      .pop_i  (b_valid_i && answer_expected),
      .level_o(outstanding_bursts)
  );

  always_ff @(posedge clk_i) begin
    assert (clear_i || unsent_bursts <= outstanding_bursts);
    // AXI: a response comes only after the burst's last beat.
    assert (clear_i || !b_valid_i || (answer_expected && outstanding_bursts > unsent_bursts));
    if (b_valid_i && answer_expected && !b_error_i) begin
      committed_o <= committed_o + position_t'(answered_size);
    end
    if (clear_i) committed_o <= '0;
    all_committed_o <= quiet_o && written_q == pointer_t'(issued_q) && count_i == '0;
  end

  assign quiet_o = outstanding_bursts == '0;
endmodule
