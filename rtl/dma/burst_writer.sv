// Buffers records and writes them to pages in AXI4 bursts that end on 1 KiB boundaries.
// A part of a burst goes out once it has waited a while, with strobes for its partial beats.
module burst_writer
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,
    input logic enable_i,  // May start bursts

    input  logic [                     2:0] count_i,
    input  row_t                            row_i,
    output logic [$clog2(OutputGranules):0] drained_o,

    // Records from this position on belong to the next segment's pages.
    input  logic                            boundary_i,
    input  logic [$clog2(OutputGranules):0] boundary_at_i,
    output logic                            at_boundary_o,
    input  logic                            crossed_i,

    input  logic        page_valid_i,
    input  logic [51:0] page_i,
    output logic        page_pop_o,

    output logic         awvalid_o,
    input  logic         awready_i,
    output logic [ 63:0] awaddr_o,
    output logic [  7:0] awlen_o,
    output logic         wvalid_o,
    input  logic         wready_i,
    output logic [511:0] wdata_o,
    output logic [ 63:0] wstrb_o,
    output logic         wlast_o,
    input  logic         bvalid_i,
    input  logic         bfailed_i,  // This response or an earlier one was an error

    input  position_t limit_i,
    output position_t committed_o,
    output logic      all_committed_o,
    output logic      quiet_o
);
  localparam int unsigned BurstGranules = 64;
  localparam int unsigned PageGranules = PageBytes / GranuleBytes;
  localparam int unsigned MaxBursts = 32;
  localparam int unsigned PatienceCycles = 63;
  localparam int unsigned AddressBits = $clog2(OutputGranules);
  typedef logic [AddressBits:0] pointer_t;
  typedef logic [$clog2(BurstGranules):0] size_t;

  pointer_t written_q;
  position_t issued_q;
  logic [$clog2(PatienceCycles+1)-1:0] waited_q;

  logic issue;
  logic [$clog2(MaxBursts):0] open_bursts, unsent_bursts;
  logic [$clog2(PageGranules)-1:0] in_page;

  // A boundary is known before any record beyond it is written. A segment is at least three
  // granules, so the queue has room for all that the buffer can hold.
  logic has_boundary;
  pointer_t segment_end;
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
      .pop_i  (crossed_i),
      .level_o(boundaries)
  );

  // Planning takes three cycles, and starts again after each burst. What it sees is old, but
  // there is only ever more to write and more room for it.
  logic [2:0] planned_q;
  pointer_t unissued_q, to_boundary_q, waiting_q;
  size_t allowed_q, most_q, size_q, to_burst_end;
  logic had_boundary_q, ends_segment_q, ripe_q, ends_page_q;

  assign in_page = issued_q[$bits(in_page)-1:0];
  assign to_burst_end = size_t'(BurstGranules) - size_t'(issued_q[$clog2(BurstGranules)-1:0]);
  assign issue = planned_q == '1 && ripe_q && enable_i && page_valid_i && !awvalid_o &&
      32'(open_bursts) < MaxBursts;
  assign page_pop_o = issue && ends_page_q;

  function automatic size_t allowed();
    position_t ahead;
    logic behind;
    {behind, ahead} = {1'b0, limit_i} - {1'b0, issued_q};
    if (behind) return '0;
    return ahead >= position_t'(BurstGranules) ? size_t'(BurstGranules) : size_t'(ahead);
  endfunction

  always_ff @(posedge clk_i) begin
    size_t size;
    logic  ends_segment;

    if (awready_i) awvalid_o <= 1'b0;
    if (issue) begin
      awvalid_o <= 1'b1;
      awaddr_o <= {page_i, in_page[$bits(in_page)-1:2], 6'b0};
      awlen_o <= (8'(in_page[1:0]) + 8'(size_q) - 1'b1) / 8'(Banks);
      issued_q <= issued_q + position_t'(size_q);
      waited_q <= '0;
    end else if (planned_q[1] && waiting_q != '0 && 32'(waited_q) != PatienceCycles) begin
      waited_q <= waited_q + 1'b1;
    end

    size = waiting_q < pointer_t'(most_q) ? size_t'(waiting_q) : most_q;
    size_q <= size;
    ends_page_q <= size == to_burst_end && in_page[$bits(in_page)-1:$clog2(BurstGranules)] == '1;
    ripe_q <= size != '0 &&
        (size == to_burst_end || ends_segment_q || 32'(waited_q) == PatienceCycles);

    ends_segment = had_boundary_q && to_boundary_q <= unissued_q;
    ends_segment_q <= ends_segment;
    waiting_q <= ends_segment ? to_boundary_q : unissued_q;
    most_q <= to_burst_end < allowed_q ? to_burst_end : allowed_q;

    allowed_q <= allowed();
    had_boundary_q <= has_boundary;
    to_boundary_q <= segment_end - pointer_t'(issued_q);
    unissued_q <= has_boundary || boundaries == '0 ? written_q - pointer_t'(issued_q) : '0;
    at_boundary_o <= has_boundary && segment_end == pointer_t'(issued_q) && !crossed_i;

    planned_q <= issue ? '0 : {planned_q[1:0], 1'b1};
    written_q <= written_q + pointer_t'(count_i);
    if (clear_i) {written_q, issued_q, waited_q, awvalid_o, planned_q, at_boundary_o} <= '0;
  end

  // Data. A burst stays within BurstGranules, so the place of its last granule describes it.
  logic sending, send_beat, last_beat;
  logic [$clog2(BurstGranules)-1:0] last_granule;
  logic [1:0] last_lane;

  sync_fifo #(
      .Width($bits(last_granule)),
      .Depth(MaxBursts)
  ) u_unsent (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (issue),
      .data_i ($bits(last_granule)'(size_t'(in_page) + size_q - 1'b1)),
      .valid_o(sending),
      .data_o (last_granule),
      .pop_i  (send_beat && last_beat),
      .level_o(unsent_bursts)
  );

  assign send_beat = sending && (!wvalid_o || wready_i);
  assign last_beat = drained_o[$high(last_granule):2] == last_granule[$high(last_granule):2];
  assign last_lane = last_beat ? last_granule[1:0] : '1;

  granule_ram #(
      .Granules(OutputGranules)
  ) u_buffer (
      .clk_i,
      .write_count_i  (count_i),
      .write_address_i(written_q[AddressBits-1:0]),
      .write_banks_i  (row_i),
      .read_i         (send_beat),
      .blank_i        ('0),
      .read_address_i ({drained_o[AddressBits-1:2], 2'b0}),
      .read_banks_o   (wdata_o)
  );

  always_ff @(posedge clk_i) begin
    if (wready_i) wvalid_o <= 1'b0;
    if (send_beat) begin
      for (int i = 0; i < Banks; i++) begin
        wstrb_o[i*GranuleBytes+:GranuleBytes] <=
            {GranuleBytes{i >= int'(drained_o[1:0]) && i <= int'(last_lane)}};
      end
      wvalid_o  <= 1'b1;
      wlast_o   <= last_beat;
      drained_o <= {drained_o[AddressBits:2], last_lane} + 1'b1;
    end
    if (clear_i) {wvalid_o, drained_o} <= '0;
  end

  // Responses.
  logic answerable;
  size_t answered_size;

  sync_fifo #(
      .Width($bits(size_t)),
      .Depth(MaxBursts)
  ) u_open (
      .clk_i,
      .rst_i  (clear_i),
      .push_i (issue),
      .data_i (size_q),
      .valid_o(answerable),
      .data_o (answered_size),
      .pop_i  (bvalid_i && answerable),
      .level_o(open_bursts)
  );

  always_ff @(posedge clk_i) begin
    assert (clear_i || unsent_bursts <= open_bursts);
    if (bvalid_i && answerable && !bfailed_i) begin
      committed_o <= committed_o + position_t'(answered_size);
    end
    if (clear_i) committed_o <= '0;
    all_committed_o <= quiet_o && written_q == pointer_t'(issued_q) && count_i == '0;
  end

  assign quiet_o = open_bursts == '0;
endmodule
