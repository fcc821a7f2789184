// Brings a reset into the domain of clk_i. rst_o rises at once, even while clk_i stands still, and
// falls with the third rising edge after rst_i has. So where rst_o has been seen to fall, the logic
// that it resets has had its clock.
//
// Constraints: rst_i comes straight from a flip-flop, and its path needs no timing.
module reset_sync (
    input  logic clk_i,
    input  logic rst_i,
    output logic rst_o
);
  (* async_reg = "true", synchroniser = "reset" *) logic [2:0] held_q;

  always_ff @(posedge clk_i or posedge rst_i) begin
    if (rst_i) held_q <= '1;
    else held_q <= held_q << 1;
  end
  assign rst_o = held_q[2];
endmodule
