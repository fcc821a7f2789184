// burst_writer obeys AXI and stays inside its pages: an address or a beat that is offered stays
// until it is taken, a burst lies in the page that the walker offered, and WLAST comes on the beat
// that AWLEN names.
module bursts_proof
  import axi_pkg::*, dma_pkg::*, hw_pkg::*, engine_pkg::*;
(
    input  logic             clk,
    input  logic             clear,
    input  logic             enable,
    input  logic      [ 2:0] count,
    input  logic             boundary,
    input  logic      [12:0] boundary_at,
    input  logic             crossed,
    input  logic             page_valid,
    input  logic      [51:0] page,
    input  logic             awready,
    input  logic             wready,
    input  logic             bvalid,
    input  logic             bfailed,
    input  position_t        limit,
    output logic             assumed,
    output logic             holds,
    output logic      [ 2:0] covers
);
  localparam int unsigned Bursts = 32;

  logic awvalid, wvalid, page_pop, unsent_holds, open_holds, queue_holds, plan_holds;
  axi_ax_t aw;
  axi_w_t w;
  logic [12:0] drained;
  logic [4:0] head, slot;

  burst_writer dut (
      .clk_i(clk), .clear_i(clear), .enable_i(enable), .count_i(count), .row_i('0),
      .drained_o(drained), .boundary_i(boundary), .boundary_at_i(boundary_at), .at_boundary_o(),
      .next_segment_i(crossed), .page_valid_i(page_valid), .page_i(page), .page_pop_o(page_pop),
      .aw_valid_o(awvalid), .aw_ready_i(awready), .aw_o(aw), .w_valid_o(wvalid),
      .w_ready_i(wready), .w_o(w), .b_valid_i(bvalid), .b_error_i(bfailed), .limit_i(limit),
      .committed_o(), .all_committed_o(), .quiet_o());
  fifo_rules #(.Depth(Bursts)) u_unsent (
      .write_i(dut.u_unsent.write_q), .read_i(dut.u_unsent.read_q), .valid_i(dut.sending),
      .stored_i(dut.u_unsent.ram_has_word_q), .level_i(dut.unsent_bursts), .head_o(head),
      .holds_o(unsent_holds));
  fifo_rules #(.Depth(Bursts)) u_outstanding (
      .write_i(dut.u_outstanding.write_q), .read_i(dut.u_outstanding.read_q),
      .valid_i(dut.answer_expected), .stored_i(dut.u_outstanding.ram_has_word_q),
      .level_i(dut.outstanding_bursts), .head_o(), .holds_o(open_holds));

  function automatic logic [7:0] length_of(input logic [5:0] first, last);
    return 8'(last[5:2]) - 8'(first[5:2]);
  endfunction

  logic started_q = 1'b0, issued_q, address_held_q, beat_held_q;
  logic [71:0] address_q;
  logic [64:0] beat_q;
  logic [51:0] page_q;
  logic [7:0] length_q, beats_q;
  logic [Bursts-1:0][5:0] first_q;  // Each queued burst's first granule

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    address_held_q <= !clear && awvalid && !awready;
    beat_held_q <= !clear && wvalid && !wready;
    address_q <= {aw.addr, aw.len};
    beat_q <= {w.strb, w.last};
    issued_q <= !clear && dut.issue;
    page_q <= page;
    length_q <= length_of(dut.issued_q[5:0], dut.u_unsent.data_i);
    if (dut.issue) first_q[dut.u_unsent.write_q] <= dut.issued_q[5:0];
    if (dut.send_beat) beats_q <= dut.last_beat ? '0 : beats_q + 1;
    if (clear) beats_q <= '0;
  end

  // Queued bursts follow each other without a hole.
  always_comb begin
    queue_holds = 1'b1;
    for (int i = 0; i < Bursts; i++) begin
      slot = 5'(i + 1);
      if (6'(5'(5'(i) - head)) < dut.unsent_bursts) begin
        queue_holds &= dut.u_unsent.u_ram.memory_q[i] >= first_q[i] &&
            6'(dut.u_unsent.u_ram.memory_q[i] + 1) ==
            (slot == dut.u_unsent.write_q ? dut.issued_q[5:0] : first_q[slot]);
      end
    end
  end

  assign plan_holds = dut.plan_valid_q inside {3'b000, 3'b001, 3'b011, 3'b111} &&
      (!dut.plan_valid_q[1] || dut.max_size_q <= dut.to_burst_end) &&
      (!dut.plan_valid_q[2] ||
       (dut.size_q <= dut.to_burst_end && (!dut.burst_ready_q || dut.size_q != 0) &&
        dut.ends_page_q == (32'(dut.page_offset) + dut.size_q == 256)));

  // The bus answers only bursts whose data it has been given.
  assign assumed = (started_q || clear) &&
      (!bvalid || dut.outstanding_bursts > dut.unsent_bursts);
  assign holds = !started_q || (
      (!address_held_q || (awvalid && {aw.addr, aw.len} == address_q)) &&
      (!beat_held_q || (wvalid && {w.strb, w.last} == beat_q)) &&
      !(wvalid && !wready && dut.send_beat) &&  // Only send_beat changes WDATA
      (!awvalid ||
       (aw.addr[5:0] == '0 && 32'(aw.addr[11:0]) + 64 * (32'(aw.len) + 1) <= PageBytes)) &&
      (!issued_q || (awvalid && aw.addr[63:12] == page_q && aw.len == length_q)) &&
      (!dut.issue || page_valid) &&
      (!dut.sending ||
       dut.last_beat == (beats_q == length_of(first_q[head], dut.last_granule))) &&
      unsent_holds && open_holds && queue_holds && plan_holds &&
      dut.unsent_bursts <= dut.outstanding_bursts &&
      (beats_q != 0 ? dut.sending && 10'(drained[5:0]) == 4 * (10'(first_q[head][5:2]) + beats_q) :
          drained[5:0] == (dut.unsent_bursts == 0 ? dut.issued_q[5:0] : first_q[head])) &&
      (!dut.sending || (dut.last_granule == dut.u_unsent.u_ram.memory_q[head] &&
                        drained[5:0] <= dut.last_granule)));
  assign covers = !started_q ? '0 :
      {address_held_q, beat_held_q && w.last && w.strb != '1, beats_q == 1};
endmodule
