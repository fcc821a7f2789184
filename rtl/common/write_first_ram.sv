// A two_port_ram that has the bypass: reading an address in the cycle in which it is written gives
// the new word. It holds zeros when the FPGA has been configured.
module write_first_ram #(
    parameter int unsigned Width = 8,
    parameter int unsigned Depth = 512
) (
    input  logic                     clk_i,
    input  logic                     write_i,
    input  logic [$clog2(Depth)-1:0] write_address_i,
    input  logic [        Width-1:0] write_data_i,
    input  logic                     read_i,
    input  logic [$clog2(Depth)-1:0] read_address_i,
    output logic [        Width-1:0] read_data_o
);
  logic [Width-1:0] stored;
  logic [Width-1:0] written_q;
  logic collided_q;

  two_port_ram #(
      .Width (Width),
      .Depth (Depth),
      .Zeroed(1'b1)
  ) u_ram (
      .read_data_o(stored),
      .*
  );

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      collided_q <= write_i && write_address_i == read_address_i;
      written_q <= write_data_i;
    end
  end

  assign read_data_o = collided_q ? written_q : stored;
endmodule
