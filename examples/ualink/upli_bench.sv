// An originator and a memory on UPLI, for any simulator. It prints each transaction, and dumps
// upli.vcd. The read of SlowAddress takes long.
`timescale 1ns / 1ps
module upli_bench;
  localparam int Transactions = 24;
  localparam logic [5:0] Read = 6'h03;
  localparam logic [5:0] Write = 6'h28;
  localparam logic [56:0] Base = 57'h100_0000_0000_0000;
  localparam logic [56:0] SlowAddress = Base + 57'h1c0;

  logic clk = 1'b0;
  logic rst = 1'b1;
  always #1 clk <= !clk;

  logic ReqVld, ReqPool, OrigDataVld, RdRspVld, WrRspVld;
  logic [5:0] ReqCmd, ReqLen;
  logic [10:0] ReqTag, RdRspTag, WrRspTag;
  logic [56:0] ReqAddr;
  logic [9:0] ReqSrcPhysAccID, ReqDstPhysAccID;
  logic [1:0] ReqVC, ReqCreditVC, ReqCreditNum;
  logic [3:0] RdRspStatus, WrRspStatus;
  logic [511:0] OrigData, RdRspData;
  logic ReqCreditVld, ReqCreditPool;

  // The originator writes each line and reads it back, one transaction at a time.
  int cycle = 0, sent = 0, done = 0, credits = 0, sent_at = 0;

  always @(posedge clk) begin
    cycle <= cycle + 1;
    rst <= cycle < 4;
    {ReqVld, OrigDataVld} <= '0;
    if (!rst) begin
      credits <= credits + (ReqCreditVld ? int'(ReqCreditNum) + 1 : 0) - int'(ReqVld);
      if (sent == done && sent < Transactions && credits > 0) begin
        sent <= sent + 1;
        ReqVld <= 1'b1;
        ReqCmd <= sent[0] ? Read : Write;
        ReqTag <= 11'(1000 + 37 * sent);
        ReqAddr <= Base + {51'(sent[31:1]), 6'd0};
        {ReqSrcPhysAccID, ReqDstPhysAccID} <= {10'd3, 10'd700};
        {ReqLen, ReqVC, ReqPool} <= {6'd15, 2'd2, 1'b0};
        OrigDataVld <= !sent[0];
        OrigData <= {16{32'hc0de_0000 + sent}} + 512'd1;
      end
      if (ReqVld) sent_at <= cycle;
      if (RdRspVld || WrRspVld) begin
        done <= done + 1;
        $display("%0s tag %0d addr %0h status %0d ns %0d data %h", RdRspVld ? "read" : "write",
                 RdRspVld ? RdRspTag : WrRspTag, ReqAddr, RdRspVld ? RdRspStatus : WrRspStatus,
                 2 * (cycle - sent_at), RdRspVld ? RdRspData : OrigData);
      end
      if (done == Transactions) $finish;
    end
  end

  // The memory has room for two requests, and refuses to write its tenth line.
  logic [511:0] lines[16];
  int countdown = 0;

  always @(posedge clk) begin
    {RdRspVld, WrRspVld} <= '0;
    ReqCreditVld <= cycle == 5;
    {ReqCreditPool, ReqCreditVC, ReqCreditNum} <= {1'b0, 2'd2, 2'd1};
    if (countdown != 0) countdown <= countdown - 1;
    if (!rst && ReqVld) begin
      countdown <= ReqCmd == Read && ReqAddr == SlowAddress ? 150 : 5 + int'(ReqTag[2:0]);
      if (OrigDataVld) lines[ReqAddr[9:6]] <= ReqAddr[9:6] == 9 ? '0 : OrigData;
    end
    if (countdown == 1) begin
      {RdRspVld, WrRspVld} <= {ReqCmd == Read, ReqCmd == Write};
      {RdRspTag, WrRspTag} <= {2{ReqTag}};
      {RdRspStatus, WrRspStatus} <= {4'd0, ReqAddr[9:6] == 9 ? 4'd2 : 4'd0};
      RdRspData <= lines[ReqAddr[9:6]];
      {ReqCreditVld, ReqCreditNum} <= {1'b1, 2'd0};
    end
  end

  initial begin
    $dumpfile("upli.vcd");
    $dumpvars(0, upli_bench);
  end
endmodule
