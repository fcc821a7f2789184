// The CPU's way to the BusEngine's registers. It is always ready for responses. An FPGA that is
// not loaded would never answer, so it then gives all ones by itself.
module axil_master
  import soc_bus_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic present_i,

    input  logic           start_i,
    input  logic           write_i,
    input  logic    [15:0] address_i,
    input  logic    [31:0] data_i,
    output answer_t        answer_o,

    output logic [15:0] address_o,
    output logic        awvalid_o,
    input  logic        awready_i,
    output logic        wvalid_o,
    input  logic        wready_i,
    output logic [31:0] wdata_o,
    input  logic        bvalid_i,
    output logic        arvalid_o,
    input  logic        arready_i,
    input  logic        rvalid_i,
    input  logic [31:0] rdata_i
);
  logic open_q;

  always_ff @(posedge clk_i) begin
    answer_o.done <= 1'b0;
    if (open_q) begin
      if (awready_i) awvalid_o <= 1'b0;
      if (wready_i) wvalid_o <= 1'b0;
      if (arready_i) arvalid_o <= 1'b0;
      if (bvalid_i || rvalid_i || !present_i) begin
        answer_o <= '{done: 1'b1, data: present_i ? rdata_i : '1};
        {open_q, awvalid_o, wvalid_o, arvalid_o} <= '0;
      end
    end
    if (start_i) begin
      open_q <= 1'b1;
      {awvalid_o, wvalid_o, arvalid_o} <= present_i ? {write_i, write_i, !write_i} : '0;
      address_o <= address_i;
      wdata_o <= data_i;
    end
    if (rst_i) {open_q, awvalid_o, wvalid_o, arvalid_o} <= '0;
  end
endmodule
