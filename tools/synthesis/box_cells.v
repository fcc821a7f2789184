// A Yosys technology map: what the cells of boxes.v become.

// The two LUTs of a slice, and the multiplexer that joins them.
module select4 (input A, B, C, D, S0, S1, output Y);
  wire low, high;
  LUT4 #(.INIT(16'hCACA)) u_low (.A(A), .B(B), .C(S0), .D(1'b0), .Z(low));
  LUT4 #(.INIT(16'hCACA)) u_high (.A(C), .B(D), .C(S0), .D(1'b0), .Z(high));
  PFUMX u_join (.BLUT(low), .ALUT(high), .C0(S1), .Z(Y));
endmodule

(* techmap_celltype = "short_wire long_wire" *)
module plain_wire (input A, output Y);
  assign Y = A;
endmodule
