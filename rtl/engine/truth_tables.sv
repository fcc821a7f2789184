// Many ANDs over the same inputs. Each four inputs choose a row of a table, whose bits say which of
// the ANDs they allow. As LUT RAM, this is a third the size of a gate for each input of each AND.
module truth_tables
  import hw_pkg::*;
#(
    parameter int unsigned Inputs = 32,
    parameter int unsigned Ands   = 16
) (
    input logic clk_i,

    input logic            write_i,
    input logic [     7:0] row_i,    // Counted through all tables
    input logic [Ands-1:0] entry_i,

    input  logic              wanted_i,  // Otherwise all_o is undefined
    input  logic [Inputs-1:0] inputs_i,
    output logic [  Ands-1:0] all_o
);
  localparam int unsigned TableInputs = $clog2(TableRows);
  localparam int unsigned Tables = (Inputs + TableInputs - 1) / TableInputs;

  logic [Tables-1:0][TableInputs-1:0] chosen;
  logic [Ands-1:0] allowed[Tables];

  assign chosen = $bits(chosen)'(inputs_i);

  for (genvar i = 0; i < Tables; i++) begin : g_table
    logic [Ands-1:0] rows_q[TableRows];

    always_ff @(posedge clk_i) begin
      if (write_i && 32'(row_i) / TableRows == i) rows_q[TableInputs'(row_i)] <= entry_i;
    end
    assign allowed[i] = rows_q[chosen[i]];
  end

  always_comb begin
    all_o = 'x;
    if (wanted_i) begin
      all_o = '1;
      for (int i = 0; i < Tables; i++) all_o &= allowed[i];
    end
  end
endmodule
