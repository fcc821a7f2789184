// Many programmable ANDs of the same inputs, as in a PLA, but built from LUT RAM. That takes a
// third of the area of a programmable gate for each input of each AND.
//
// Each group of four inputs is the address of a table of 16 rows. A row has one bit for each AND,
// which is 1 if those values of the four inputs leave that AND true. The rows that the groups
// select are ANDed. For example, an AND of `in[0] && !in[1]` has a 1 in rows 1, 5, 9 and 13 of the
// first table, and in all rows of the others.
module and_plane
  import hw_pkg::*;
#(
    parameter int unsigned Inputs = 32,
    parameter int unsigned Ands = 16
) (
    input logic clk_i,

    input logic            write_i,
    input logic [7:0]      row_i,  // Row r of table t is number 16 t + r
    input logic [Ands-1:0] entry_i,

    // There is no register between these.
    input  logic              valid_i,  // Without it, ands_o is undefined
    input  logic [Inputs-1:0] inputs_i,
    output logic [Ands-1:0]   ands_o
);
  localparam int unsigned TableInputs = $clog2(TableRows);
  localparam int unsigned Tables = (Inputs + TableInputs - 1) / TableInputs;

  logic [Tables-1:0][TableInputs-1:0] addresses;
  logic [Ands-1:0] selected_rows[Tables];

  assign addresses = $bits(addresses)'(inputs_i);

  for (genvar i = 0; i < Tables; i++) begin : g_table
    logic [Ands-1:0] rows_q[TableRows];

    always_ff @(posedge clk_i) begin
      if (write_i && 32'(row_i) / TableRows == i) rows_q[TableInputs'(row_i)] <= entry_i;
    end

    assign selected_rows[i] = rows_q[addresses[i]];
  end

  // The condition costs no hardware, and lets a simulator skip the loop.
  always_comb begin
    ands_o = 'x;
    if (valid_i) begin
      ands_o = '1;
      for (int i = 0; i < Tables; i++) ands_o &= selected_rows[i];
    end
  end
endmodule
