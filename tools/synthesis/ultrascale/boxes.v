// Cells that stand in while the mapper runs. The mapper balances logic by levels of two-input gates,
// of which a LUT holds about three. So that is the unit of these delays, and of levels.lut.

// One bit that is read from LUT RAM.
(* abc9_box, blackbox *)
module table_read (input [5:0] ADDRESS, input A, output Y);
  specify
    (ADDRESS *> Y) = 3;
    (A => Y) = 3;
  endspecify
endmodule

// A whole carry chain. No delay may be 0, so a row of small cells would count as several LUTs.
(* abc9_box, blackbox *)
module carry_chain (input CI, input [79:0] S, DI, output [79:0] O, CO);
  specify
    (CI *> O) = 1;
    (CI *> CO) = 1;
    (S *> O) = 1;
    (S *> CO) = 1;
    (DI *> O) = 1;
    (DI *> CO) = 1;
  endspecify
endmodule
