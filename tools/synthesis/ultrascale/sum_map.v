// A Yosys technology map: a sum or a comparison is one carry_chain.
(* techmap_celltype = "$alu" *)
module sum_as_chain (A, B, CI, BI, X, Y, CO);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  (* force_downto *) input [A_WIDTH-1:0] A;  // A negation has none
  input [B_WIDTH-1:0] B;
  input CI, BI;
  output [Y_WIDTH-1:0] X, Y, CO;

  // A short sum is faster in LUTs.
  wire _TECHMAP_FAIL_ = Y_WIDTH <= 6 || Y_WIDTH > 80;

  wire [Y_WIDTH-1:0] a, b;
  \$pos #(.A_SIGNED(A_SIGNED), .A_WIDTH(A_WIDTH), .Y_WIDTH(Y_WIDTH)) u_a (.A(A), .Y(a));
  \$pos #(.A_SIGNED(B_SIGNED), .A_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH)) u_b (.A(B), .Y(b));
  assign X = a ^ (BI ? ~b : b);

  wire [79:0] differs = X, first = a, sum, carry;
  carry_chain u_chain (.CI(CI), .S(differs), .DI(first), .O(sum), .CO(carry));
  assign Y  = sum[Y_WIDTH-1:0];
  assign CO = carry[Y_WIDTH-1:0];
endmodule
