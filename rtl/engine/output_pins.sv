// Drives the output pins. A pulse inverts a pin for PulseCycles cycles, and a new pulse during that
// time starts the count again.
module output_pins
  import hw_pkg::*;
(
    input  logic               clk_i,
    input  logic               clear_i,
    input  output_change_t     change_i,  // Its levels stay, and its pulses last one cycle
    output logic [Outputs-1:0] outputs_o
);
  for (genvar i = 0; i < Outputs; i++) begin : g_output
    logic [$clog2(PulseCycles):0] cycles_left_q;

    always_ff @(posedge clk_i) begin
      outputs_o[i] <= change_i.levels[i] ^ (change_i.pulses[i] || cycles_left_q != '0);
      if (clear_i) cycles_left_q <= '0;
      else if (change_i.pulses[i]) cycles_left_q <= $bits(cycles_left_q)'(PulseCycles - 1);
      else if (cycles_left_q != '0) cycles_left_q <= cycles_left_q - 1'b1;

      // The count stops at zero, and does not wrap.
      assert (32'(cycles_left_q) < PulseCycles);
    end
  end
endmodule
