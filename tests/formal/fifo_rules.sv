// What is true of every sync_fifo's pointers. It makes the proofs that use one inductive.
module fifo_rules #(
    parameter int unsigned Depth = 8
) (
    input  logic [$clog2(Depth)-1:0] write_i,
    input  logic [$clog2(Depth)-1:0] read_i,
    input  logic                     valid_i,
    input  logic                     stored_i,
    input  logic [  $clog2(Depth):0] level_i,
    output logic [$clog2(Depth)-1:0] head_o,   // Where the oldest word is
    output logic                     holds_o
);
  assign head_o = read_i - $clog2(Depth)'(valid_i);
  assign holds_o = level_i <= Depth && level_i >= valid_i && stored_i == (level_i != valid_i) &&
      $clog2(Depth)'(head_o + level_i) == write_i;
endmodule
