// AXI4-Lite to register requests, one at a time. Read data follows a request by one cycle.
// A write that leaves out a byte changes nothing and gets SLVERR.
module axil_slave
  import engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic        awvalid_i,
    output logic        awready_o,
    input  logic [15:0] awaddr_i,
    input  logic        wvalid_i,
    output logic        wready_o,
    input  logic [31:0] wdata_i,
    input  logic [ 3:0] wstrb_i,
    output logic        bvalid_o,
    input  logic        bready_i,
    output logic [ 1:0] bresp_o,
    input  logic        arvalid_i,
    output logic        arready_o,
    input  logic [15:0] araddr_i,
    output logic        rvalid_o,
    input  logic        rready_i,
    output logic [31:0] rdata_o,
    output logic [ 1:0] rresp_o,

    output reg_request_t        request_o,
    input  logic         [31:0] read_data_i
);
  localparam logic [1:0] Okay = 2'b00;
  localparam logic [1:0] SlaveError = 2'b10;

  typedef enum logic [2:0] {
    Idle,
    TakeWrite,
    Writing,
    AnswerWrite,
    TakeRead,
    Reading,
    AnswerRead
  } state_e;

  state_e state_q;

  assign awready_o = state_q == TakeWrite;
  assign wready_o  = state_q == TakeWrite;
  assign bvalid_o  = state_q == AnswerWrite;
  assign arready_o = state_q == TakeRead;
  assign rvalid_o  = state_q == AnswerRead;
  assign rresp_o   = Okay;

  always_ff @(posedge clk_i) begin
    request_o.write <= 1'b0;
    request_o.read  <= 1'b0;
    if (rst_i) begin
      state_q <= Idle;
    end else begin
      unique case (state_q)
        Idle: begin
          if (awvalid_i && wvalid_i) begin
            state_q   <= TakeWrite;
            request_o <= '{write: wstrb_i == '1, read: 1'b0, address: awaddr_i, data: wdata_i};
            bresp_o   <= wstrb_i == '1 ? Okay : SlaveError;
          end else if (arvalid_i) begin
            state_q <= TakeRead;
            request_o.read <= 1'b1;
            request_o.address <= araddr_i;
          end
        end
        // The extra cycle lets a command take effect before the next access can look.
        TakeWrite: state_q <= Writing;
        Writing: state_q <= AnswerWrite;
        AnswerWrite: if (bready_i) state_q <= Idle;
        TakeRead: state_q <= Reading;
        Reading: begin
          state_q <= AnswerRead;
          rdata_o <= read_data_i;
        end
        default: if (rready_i) state_q <= Idle;
      endcase
    end
  end
endmodule
