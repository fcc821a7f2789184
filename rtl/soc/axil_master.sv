// Turns the CPU's accesses to the BusEngine's registers into AXI4-Lite, one at a time.
//
// An FPGA that is not loaded would never respond. While present_i is low, this module therefore
// answers by itself, and a read gives all ones. The CPU has no use for response codes.
module axil_master
  import axi_pkg::*, soc_bus_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic present_i,  // The BusEngine is loaded

    input  logic           start_i,
    input  logic           write_i,
    input  logic    [15:0] address_i,
    input  logic    [31:0] data_i,
    output answer_t        answer_o,

    output axil_req_t axil_req_o,
    /* verilator lint_off UNUSEDSIGNAL */
    input  axil_rsp_t axil_rsp_i
    /* verilator lint_on UNUSEDSIGNAL */
);
  logic pending_q;  // An access waits for its response
  logic aw_valid_q;
  logic w_valid_q;
  logic ar_valid_q;
  logic [15:0] address_q;
  logic [31:0] data_q;

  assign axil_req_o = '{aw_valid: aw_valid_q, aw_addr: address_q,
                        w_valid: w_valid_q, w_data: data_q, w_strb: '1, b_ready: 1'b1,
                        ar_valid: ar_valid_q, ar_addr: address_q, r_ready: 1'b1};

  always_ff @(posedge clk_i) begin
    // AXI: an address or a word stays as it is until it is accepted.
    assert (rst_i || !start_i || !pending_q);
    assert (rst_i || pending_q || {aw_valid_q, w_valid_q, ar_valid_q} == '0);

    answer_o.done <= 1'b0;
    if (pending_q) begin
      if (axil_rsp_i.aw_ready) aw_valid_q <= 1'b0;
      if (axil_rsp_i.w_ready) w_valid_q <= 1'b0;
      if (axil_rsp_i.ar_ready) ar_valid_q <= 1'b0;
      if (axil_rsp_i.b_valid || axil_rsp_i.r_valid || !present_i) begin
        answer_o <= '{done: 1'b1, data: present_i ? axil_rsp_i.r_data : '1};
        {pending_q, aw_valid_q, w_valid_q, ar_valid_q} <= '0;
      end
    end
    if (start_i) begin
      pending_q <= 1'b1;
      {aw_valid_q, w_valid_q, ar_valid_q} <= present_i ? {write_i, write_i, !write_i} : '0;
      address_q <= address_i;
      data_q <= data_i;
    end
    if (rst_i) {pending_q, aw_valid_q, w_valid_q, ar_valid_q} <= '0;
  end
endmodule
