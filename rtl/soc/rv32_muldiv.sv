// The M extension. A product takes one cycle. A quotient or a remainder takes 33: the magnitudes
// are divided one bit at a time, and the sign is put back at the end.
//
//   funct3   0     1      2        3       4     5      6     7
//            MUL   MULH   MULHSU   MULHU   DIV   DIVU   REM   REMU
module rv32_muldiv
  import rv32_pkg::*;
(
    input logic clk_i,

    input logic        start_i,
    input logic  [2:0] funct3_i,
    input word_t       a_i,
    input word_t       b_i,

    output logic  done_o,  // Valid from the cycle after start_i
    output word_t result_o
);
  word_t high_q;  // The product's high half, or the remainder
  word_t low_q;  // Its low half, or the dividend, which shifts out as the quotient shifts in
  word_t divisor_q;
  logic [5:0] steps_q;  // Bits of the quotient that are still to find
  logic wants_high_q;  // The result is high_q, not low_q
  logic negate_q;  // The result is negative
  word_t chosen;

  assign done_o   = steps_q == '0;
  assign chosen   = wants_high_q ? high_q : low_q;
  assign result_o = negate_q ? -chosen : chosen;

  always_ff @(posedge clk_i) begin
    if (start_i && !funct3_i[2]) begin
      logic signed [32:0] a, b;
      a = {funct3_i[1:0] != 2'd3 && a_i[31], a_i};
      b = {!funct3_i[1] && b_i[31], b_i};
      {high_q, low_q} <= 64'(a) * 64'(b);
      wants_high_q <= funct3_i[1:0] != '0;
      negate_q <= 1'b0;
      steps_q <= '0;
    end else if (start_i) begin
      logic a_negative, b_negative;
      a_negative = !funct3_i[0] && a_i[31];
      b_negative = !funct3_i[0] && b_i[31];
      high_q <= '0;
      low_q <= a_negative ? -a_i : a_i;
      divisor_q <= b_negative ? -b_i : b_i;
      wants_high_q <= funct3_i[1];
      // Division by zero gives all ones, whatever the sign.
      negate_q <= funct3_i[1] ? a_negative : a_negative != b_negative && b_i != '0;
      steps_q <= 6'd32;
    end else if (!done_o) begin
      logic [32:0] partial;
      logic fits;
      partial = {high_q, low_q[31]};
      fits = partial >= 33'(divisor_q);
      high_q <= fits ? partial[31:0] - divisor_q : partial[31:0];
      low_q <= {low_q[30:0], fits};
      steps_q <= steps_q - 1'b1;
    end
  end
endmodule
