// Turns AXI4-Lite accesses into requests to the register files, one access at a time.
//
// Registers are written whole, so a write that leaves out a byte changes nothing and is answered
// with SLVERR. If a write and a read arrive together, the write goes first.
//
//   Cycle   0      1             2           3
//   Write   Idle   WriteAccept   WriteWait   WriteRespond    request_o.write is high in cycle 1
//   Read    Idle   ReadAccept    ReadWait    ReadRespond     read_data_i is taken in cycle 2
module axil_slave
  import axi_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  axil_req_t axil_req_i,
    output axil_rsp_t axil_rsp_o,

    output reg_request_t        request_o,
    input  logic         [31:0] read_data_i
);
  typedef enum logic [2:0] {
    Idle,          // Waits for a read, or for both the address and the data of a write
    WriteAccept,   // AWREADY and WREADY are high, and the register is written
    WriteWait,     // Lets a command take effect before the next access can look
    WriteRespond,  // BVALID is high until the master takes it
    ReadAccept,    // ARREADY is high, and the register is read
    ReadWait,      // The register's value arrives
    ReadRespond    // RVALID is high until the master takes it
  } state_e;

  state_e state_q;
  axi_resp_t b_resp_q;
  logic [31:0] r_data_q;
  logic writes_all_bytes;

  assign writes_all_bytes = axil_req_i.w_strb == '1;
  assign axil_rsp_o = '{
          aw_ready: state_q == WriteAccept,
          w_ready: state_q == WriteAccept,
          b_valid: state_q == WriteRespond,
          b_resp: b_resp_q,
          ar_ready: state_q == ReadAccept,
          r_valid: state_q == ReadRespond,
          r_resp: AxiOkay,
          r_data: r_data_q
      };

  always_ff @(posedge clk_i) begin
    request_o.write <= 1'b0;
    request_o.read  <= 1'b0;
    if (rst_i) begin
      state_q <= Idle;
    end else begin
      unique case (state_q)
        Idle: begin
          if (axil_req_i.aw_valid && axil_req_i.w_valid) begin
            state_q <= WriteAccept;
            request_o.write <= writes_all_bytes;
            request_o.address <= axil_req_i.aw_addr;
            request_o.data <= axil_req_i.w_data;
            b_resp_q <= writes_all_bytes ? AxiOkay : AxiSlaveError;
          end else if (axil_req_i.ar_valid) begin
            state_q <= ReadAccept;
            request_o.read <= 1'b1;
            request_o.address <= axil_req_i.ar_addr;
          end
        end
        WriteAccept: state_q <= WriteWait;
        WriteWait: state_q <= WriteRespond;
        WriteRespond: if (axil_req_i.b_ready) state_q <= Idle;
        ReadAccept: state_q <= ReadWait;
        ReadWait: begin
          state_q  <= ReadRespond;
          r_data_q <= read_data_i;
        end
        default: if (axil_req_i.r_ready) state_q <= Idle;  // ReadRespond
      endcase
    end
  end

  // An access is copied a cycle before it is accepted. That is safe because AXI makes the master
  // hold it unchanged until then.
  always_ff @(posedge clk_i) begin
    assert (rst_i || state_q != WriteAccept ||
            (axil_req_i.aw_valid && axil_req_i.aw_addr == request_o.address &&
             axil_req_i.w_valid && axil_req_i.w_data == request_o.data));
    assert (rst_i || state_q != ReadAccept ||
            (axil_req_i.ar_valid && axil_req_i.ar_addr == request_o.address));
  end
endmodule
