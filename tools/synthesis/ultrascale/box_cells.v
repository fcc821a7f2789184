// A Yosys technology map: what the cells of boxes.v become.

module table_read (input [5:0] ADDRESS, input A, output Y);
  assign Y = A;
endmodule

module carry_chain (input CI, input [79:0] S, DI, output [79:0] O, CO);
  wire [80:0] carry = {CO, CI};
  genvar i;
  for (i = 0; i < 80; i = i + 8) begin : g_slice
    CARRY8 u_carry (.CI(carry[i]), .CI_TOP(1'b0), .S(S[i+:8]), .DI(DI[i+:8]), .O(O[i+:8]),
                    .CO(CO[i+:8]));
  end
endmodule
