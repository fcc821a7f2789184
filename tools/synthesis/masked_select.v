// A pattern for Yosys' `extract`: one of four words, ANDed with a mask. The mask fits into the
// spare inputs of the LUTs that choose, which the mapper would not find.
module masked_select (input [127:0] A, input [1:0] S, input [31:0] M, output [31:0] Y);
  wire [31:0] chosen;
  \$bmux #(.WIDTH(32), .S_WIDTH(2)) u_choose (.A(A), .S(S), .Y(chosen));
  \$and #(.A_SIGNED(0), .B_SIGNED(0), .A_WIDTH(32), .B_WIDTH(32), .Y_WIDTH(32))
      u_mask (.A(chosen), .B(M), .Y(Y));
endmodule
