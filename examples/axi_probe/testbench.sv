// Runs axi_system, writes waves.vcd, and prints each transfer with its time in ns.
`timescale 1ns / 1ps
module testbench;
  logic clk = 0, rst_n = 0, start = 1, done;
  `include "bus.svh"

  axi_system dut (.*);

  always #5 clk = !clk;
  initial #1ms $fatal(1, "the system hangs");

  initial begin
    $dumpfile("waves.vcd");
    $dumpvars(1, testbench);
    #40 rst_n = 1;
    wait (done);
    #100 $finish;
  end

  always @(posedge clk) begin
    if (m_axi_awvalid && m_axi_awready) $display("%0d aw %0d", $time, m_axi_awaddr);
    if (m_axi_wvalid && m_axi_wready) $display("%0d w %0d", $time, m_axi_wdata);
    if (m_axi_bvalid && m_axi_bready) $display("%0d b %0d", $time, m_axi_bresp);
    if (m_axi_arvalid && m_axi_arready)
      $display("%0d ar %0d %0d %0d", $time, m_axi_arid, m_axi_araddr, m_axi_arlen);
    if (m_axi_rvalid && m_axi_rready)
      $display("%0d r %0d %0d %0d", $time, m_axi_rid, m_axi_rdata, m_axi_rlast);
  end
endmodule
