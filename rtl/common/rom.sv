// A constant table with any number of read ports. Synthesis makes one copy in block RAM for every
// two ports. Read data comes a cycle after read_i, and holds until the next read.
module rom #(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 1024,
    parameter int unsigned Ports = 2,
    parameter logic [Depth-1:0][Width-1:0] Contents = '0
) (
    input  logic                                clk_i,
    input  logic                                read_i,
    input  logic [Ports-1:0][$clog2(Depth)-1:0] address_i,
    output logic [Ports-1:0][        Width-1:0] data_o
);
  (* ram_style = "block" *) logic [Width-1:0] memory_q[Depth];

  initial for (int i = 0; i < Depth; i++) memory_q[i] = Contents[i];

  always_ff @(posedge clk_i) begin
    if (read_i) for (int port = 0; port < Ports; port++) data_o[port] <= memory_q[address_i[port]];
  end
endmodule
