// Holds the probe's description, and adds it to the register space. The core reads as zero there,
// so its data is ORed with data_o.
module probe_rom
  import hw_pkg::*;
#(
    parameter int unsigned Bytes = 1,
    parameter logic [8*Bytes-1:0] Text = '0  // Its first byte is highest, as a string has it
) (
    input  logic        clk_i,
    input  logic        read_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [15:0] address_i,  // Of a word, in bytes
    /* verilator lint_on UNUSEDSIGNAL */
    output logic [31:0] data_o      // From the next cycle until the next read
);
  localparam int unsigned Words = Bytes / 4 + 2;  // With the zero byte that ends the text
  localparam logic [32*Words-1:0] Padded = {Text, {(32 * Words - 8 * Bytes) {1'b0}}};

  logic [31:0] memory_q[Words];
  logic [31:0] word_q;
  logic in_text_q;
  logic [$clog2(DescriptionBytes/4)-1:0] index;

  initial for (int i = 0; i < Words; i++) memory_q[i] = Padded[32*(Words-1-i)+:32];

  assign index = address_i[2+:$bits(index)];
  assign data_o = in_text_q ? {word_q[7:0], word_q[15:8], word_q[23:16], word_q[31:24]} : '0;

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      word_q <= memory_q[$clog2(Words)'(index)];
      in_text_q <= 32'(address_i) >= DescriptionAddress && 32'(index) < Words;
    end
  end
endmodule
