// A Yosys technology map, after which the `delayed_` cells get their old names back.
// The mapper allows for wires only in front of LUTs. It would take a table's or a sum's result for
// early, and put it at the far end of the logic that follows.
(* techmap_celltype = "TRELLIS_DPR16X4" *)
module late_table (input [3:0] DI, WAD, RAD, input WRE, WCK, output [3:0] DO);
  parameter WCKMUX = "WCK", WREMUX = "WRE";
  parameter [63:0] INITVAL = 0;
  wire [3:0] address;
  genvar i;
  for (i = 0; i < 4; i = i + 1) begin : g_bit
    long_wire u_wire (.A(RAD[i]), .Y(address[i]));
  end
  delayed_table #(.WCKMUX(WCKMUX), .WREMUX(WREMUX), .INITVAL(INITVAL))
      _TECHMAP_REPLACE_ (.DI(DI), .WAD(WAD), .RAD(address), .WRE(WRE), .WCK(WCK), .DO(DO));
endmodule

(* techmap_celltype = "CCU2C" *)
module late_carry (input CIN, A0, B0, C0, D0, A1, B1, C1, D1, output S0, S1, COUT);
  parameter [15:0] INIT0 = 0, INIT1 = 0;
  parameter INJECT1_0 = "YES", INJECT1_1 = "YES";
  wire a0, b0, a1, b1;
  short_wire u_a0 (.A(A0), .Y(a0)), u_b0 (.A(B0), .Y(b0));
  short_wire u_a1 (.A(A1), .Y(a1)), u_b1 (.A(B1), .Y(b1));
  delayed_carry #(.INIT0(INIT0), .INIT1(INIT1), .INJECT1_0(INJECT1_0), .INJECT1_1(INJECT1_1))
      _TECHMAP_REPLACE_ (.CIN(CIN), .A0(a0), .B0(b0), .C0(C0), .D0(D0), .A1(a1), .B1(b1), .C1(C1),
                         .D1(D1), .S0(S0), .S1(S1), .COUT(COUT));
endmodule
