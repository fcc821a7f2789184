// A Yosys technology map: an unsigned comparison is the borrow of one subtraction. Left alone, Yosys
// builds some as a subtraction and a test for equality.
(* techmap_celltype = "$lt $le $gt $ge" *)
module comparison_as_borrow (A, B, Y);
  parameter _TECHMAP_CELLTYPE_ = "";
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  localparam Width = A_WIDTH > B_WIDTH ? A_WIDTH : B_WIDTH;
  localparam Swapped = _TECHMAP_CELLTYPE_ == "$gt" || _TECHMAP_CELLTYPE_ == "$le";
  localparam Negated = _TECHMAP_CELLTYPE_ == "$ge" || _TECHMAP_CELLTYPE_ == "$le";
  wire _TECHMAP_FAIL_ = A_SIGNED || B_SIGNED;

  wire [Width-1:0] left = Swapped ? B : A, right = Swapped ? A : B;
  wire [Width-1:0] carry, unused_x, unused_y;
  \$alu #(.A_SIGNED(0), .B_SIGNED(0), .A_WIDTH(Width), .B_WIDTH(Width), .Y_WIDTH(Width))
      subtract (.A(left), .B(right), .CI(1'b1), .BI(1'b1), .CO(carry), .X(unused_x),
                .Y(unused_y));
  assign Y = Negated ? carry[Width-1] : !carry[Width-1];
endmodule
