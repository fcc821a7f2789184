// Cells that stand in while the mapper runs, with their delays in picoseconds.

// One of four bits. The delays include the wires to it.
(* abc9_box, lib_whitebox *)
module select4 (input A, B, C, D, S0, S1, output Y);
  assign Y = S1 ? (S0 ? D : C) : (S0 ? B : A);
  specify
    (A => Y) = 1200;
    (B => Y) = 1200;
    (C => Y) = 1200;
    (D => Y) = 1200;
    (S0 => Y) = 1600;
    (S1 => Y) = 1500;
  endspecify
endmodule

(* abc9_box, lib_whitebox *)
module short_wire (input A, output Y);
  assign Y = A;
  specify
    (A => Y) = 900;
  endspecify
endmodule

(* abc9_box, lib_whitebox *)
module long_wire (input A, output Y);
  assign Y = A;
  specify
    (A => Y) = 2800;
  endspecify
endmodule
