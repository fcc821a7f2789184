// A RAM of 32-bit words with byte strobes, or a ROM. Read data comes a cycle after select_i.
//
// A ROM's words come from File, in hexadecimal. A simulation can name another with +rom=FILE.
module word_memory #(
    parameter int unsigned Words = 1024,
    parameter bit IsRom = 1'b0,
    parameter string File = ""
) (
    input  logic                     clk_i,
    input  logic                     select_i,
    input  logic [$clog2(Words)-1:0] address_i,
    input  logic [              3:0] strobes_i,
    input  logic [             31:0] data_i,
    output logic [             31:0] data_o
);
  (* ram_style = "block", no_rw_check *) logic [31:0] memory_q[Words];

  if (IsRom) begin : g_contents
`ifdef VERILATOR
    string file = File;
    initial if ($value$plusargs("rom=%s", file) != 0 || file != "") $readmemh(file, memory_q);
`else
    initial $readmemh(File, memory_q);
`endif
  end

  always_ff @(posedge clk_i) begin
    if (select_i) begin
      data_o <= memory_q[address_i];
      for (int i = 0; i < 4; i++) begin
        if (!IsRom && strobes_i[i]) memory_q[address_i][8*i+:8] <= data_i[8*i+:8];
      end
    end
  end
endmodule
