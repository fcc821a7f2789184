// A RAM with one write port and one read port. Read data comes a cycle after read_i, and holds
// until the next read. Reading an address in the cycle in which it is written gives an undefined
// word, which saves the bypass logic that synthesis would otherwise add.
module two_port_ram #(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 512,
    parameter bit Zeroed = 1'b0  // It holds zeros when the FPGA has been configured
) (
    input  logic                     clk_i,
    input  logic                     write_i,
    input  logic [$clog2(Depth)-1:0] write_address_i,
    input  logic [        Width-1:0] write_data_i,
    input  logic                     read_i,
    input  logic [$clog2(Depth)-1:0] read_address_i,
    output logic [        Width-1:0] read_data_o
);
  (* no_rw_check *) logic [Width-1:0] memory_q[Depth];

  if (Zeroed) begin : g_zeroed
    initial for (int i = 0; i < Depth; i++) memory_q[i] = '0;
  end

  // No always_ff, since the standard lets nothing else write what that writes.
  always @(posedge clk_i) begin
    if (read_i) read_data_o <= memory_q[read_address_i];
    if (write_i) memory_q[write_address_i] <= write_data_i;
  end
endmodule
