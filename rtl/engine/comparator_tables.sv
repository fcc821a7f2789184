// One direction's copy of the comparators' settings. With a single copy, the two directions must be
// placed among each other, and their wires no longer fit.
module comparator_tables
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators
) (
    input logic clk_i,

    input  match_write_t write_i,
    output match_write_t write_o,  // A cycle later, so that synthesis cannot merge the next copy

    output match_comparator_place_t [Comparators-1:0]       place_o,
    output logic                    [Comparators-1:0][31:0] mask_o,
    output logic                    [Comparators-1:0][31:0] low_o,
    output logic                    [Comparators-1:0][31:0] high_o
);
  always_ff @(posedge clk_i) begin
    logic [$clog2(Comparators)-1:0] i;
    i = $bits(i)'(write_o.index);
    if (write_o.place) place_o[i] <= $bits(place_o[0])'(write_o.entry);
    if (write_o.mask) mask_o[i] <= 32'(write_o.entry);
    if (write_o.low) low_o[i] <= 32'(write_o.entry);
    if (write_o.high) high_o[i] <= 32'(write_o.entry);
    write_o <= write_i;
  end
endmodule
