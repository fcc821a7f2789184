// A Yosys technology map: what the cells of boxes.v become.

// The two LUTs of a slice, and the multiplexer that joins them.
module select4 (input A, B, C, D, M, S0, S1, output Y);
  parameter _TECHMAP_CONSTMSK_M_ = 0, _TECHMAP_CONSTVAL_M_ = 0;
  localparam Unmasked = _TECHMAP_CONSTMSK_M_ && _TECHMAP_CONSTVAL_M_;
  localparam [15:0] Choose = Unmasked ? 16'hCACA : 16'hCA00;
  wire low, high, mask = Unmasked ? 1'b0 : M;
  LUT4 #(.INIT(Choose)) u_low (.A(A), .B(B), .C(S0), .D(mask), .Z(low));
  LUT4 #(.INIT(Choose)) u_high (.A(C), .B(D), .C(S0), .D(mask), .Z(high));
  PFUMX u_join (.BLUT(low), .ALUT(high), .C0(S1), .Z(Y));
endmodule

(* techmap_celltype = "short_wire long_wire" *)
module plain_wire (input A, output Y);
  assign Y = A;
endmodule
