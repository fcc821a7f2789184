// page_walker obeys AXI: a read stays until it is taken, is aligned, and is the only one open. It
// offers only pages from a descriptor that was read without an error, and its queue has room.
module pages_proof (
    input  logic         clk,
    input  logic         clear,
    input  logic         enable,
    input  logic [ 57:0] first,
    input  logic [ 25:0] stride,
    input  logic         next_segment,
    input  logic         arready,
    input  logic         rvalid,
    input  logic [511:0] rdata,
    input  logic         rerror,
    input  logic         pop,
    output logic         assumed,
    output logic         holds,
    output logic [  1:0] covers
);
  logic arvalid, valid, quiet, queue_holds, unpacking;
  axi_pkg::axi_ax_t ar;
  logic [63:0] address_q;
  logic [511:0] good_q;
  logic started_q = 1'b0, held_q, open_q;

  page_walker dut (
      .clk_i(clk), .clear_i(clear), .enable_i(enable), .first_descriptor_i(first),
      .segment_stride_i(stride), .next_segment_i(next_segment), .ar_valid_o(arvalid),
      .ar_ready_i(arready), .ar_o(ar), .r_valid_i(rvalid), .r_data_i(rdata),
      .r_error_i(rerror), .valid_o(valid), .page_o(), .pop_i(pop), .quiet_o(quiet));
  fifo_rules #(.Depth(16)) u_rules (
      .write_i(dut.u_pages.write_q), .read_i(dut.u_pages.read_q), .valid_i(valid),
      .stored_i(dut.u_pages.ram_has_word_q), .level_i(dut.level), .head_o(), .holds_o(queue_holds));

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    held_q <= !clear && arvalid && !arready;
    address_q <= ar.addr;
    open_q <= !clear && (open_q ? !rvalid : arvalid && arready);
    if (rvalid && !rerror) good_q <= rdata;
  end

  assign unpacking = dut.u_pages.push_i;
  assign assumed = (started_q || clear) && (!rvalid || open_q) && (!pop || valid) &&
      (!next_segment || quiet);
  assign holds = !started_q || (
      (!held_q || (arvalid && ar.addr == address_q)) && ar.addr[5:0] == '0 &&
      !(arvalid && open_q) && quiet == !(arvalid || open_q) &&
      (!unpacking || (dut.index_q < 7 && dut.u_pages.data_i == good_q[64*dut.index_q+12+:52])) &&
      (!unpacking || (dut.descriptor_q == good_q && dut.level <= 9 + dut.index_q)) &&
      (quiet || dut.level <= 9) && queue_holds);
  assign covers = started_q ? {held_q, valid && pop} : '0;
endmodule
