// An SPI master in mode 0, at half the clock, with the highest bit of each byte first. A transfer
// sends one byte, or that byte and three zeros. The firmware drives chip select itself.
module spi_master
  import soc_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  flash_transfer_t        transfer_i,  // For one cycle
    output logic                   busy_o,
    output logic            [31:0] received_o,  // The last four bytes, the newest highest

    output logic sck_o,
    output logic mosi_o,
    input  logic miso_i
);
  logic [5:0] bits_left_q;
  logic [7:0] shift_q;  // Bits go out at the top, and come in at the bottom

  assign busy_o = bits_left_q != '0 || transfer_i.one_byte || transfer_i.four_bytes;
  assign mosi_o = shift_q[7];

  always_ff @(posedge clk_i) begin
    // No transfer starts during another, and between them the clock rests low.
    assert (rst_i || bits_left_q == '0 || !(transfer_i.one_byte || transfer_i.four_bytes));
    assert (rst_i || bits_left_q != '0 || !sck_o);

    if (rst_i) begin
      bits_left_q <= '0;
      sck_o <= 1'b0;
    end else if (bits_left_q != '0) begin
      sck_o <= !sck_o;
      // The flash changes its output only after the falling edge, so it is still valid here.
      if (sck_o) begin
        bits_left_q <= bits_left_q - 1'b1;
        shift_q <= {shift_q[6:0], miso_i};
        if (bits_left_q[2:0] == 3'd1) begin
          received_o <= {shift_q[6:0], miso_i, received_o[31:8]};
          shift_q <= '0;
        end
      end
    end else if (busy_o) begin
      bits_left_q <= transfer_i.four_bytes ? 6'd32 : 6'd8;
      shift_q <= transfer_i.data;
    end
  end
endmodule
