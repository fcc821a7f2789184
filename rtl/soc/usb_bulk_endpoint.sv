// Endpoint 1: sends a range of board RAM by itself. A packet stays in its buffer until the host
// has acknowledged it.
module usb_bulk_endpoint
  import soc_pkg::*, usb_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic     token_i,  // An IN token
    input  logic     step_i,
    input  logic     good_i,
    output to_core_t core_o,

    input  logic        open_i,
    input  logic        start_i,
    input  logic [29:0] first_word_i,
    input  logic [29:0] words_i,
    output logic        filling_o,

    // Reads may be open several at a time, and are answered in order.
    output logic        read_o,
    input  logic        read_taken_i,
    output logic [29:0] read_word_o,
    input  logic        read_done_i,
    input  logic [31:0] read_data_i
);
  localparam int unsigned Words = BulkPacketBytes / 4;
  typedef logic [$clog2(Words):0] count_t;

  logic [29:0] left_q;
  count_t asked_q, filled_q;
  logic [$clog2(Words)-1:0] sent_q;
  usb_answer_e answer_q;
  logic [31:0] to_host;
  logic starting_q;

  assign read_o = left_q != '0 && 32'(asked_q) != Words && !starting_q;
  assign filling_o = read_o || asked_q != filled_q || starting_q;
  assign core_o = '{answer: answer_q, bytes: {filled_q, 2'b00}, data: to_host};

  two_port_ram #(
      .Width(32),
      .Depth(Words)
  ) u_packet (
      .clk_i,
      .write_i        (read_done_i),
      .write_address_i(filled_q[$clog2(Words)-1:0]),
      .write_data_i   (read_data_i),
      .read_i         (step_i),
      .read_address_i (sent_q),
      .read_data_o    (to_host)
  );

  always_ff @(posedge clk_i) begin
    if (read_o && read_taken_i) begin
      read_word_o <= read_word_o + 1'b1;
      left_q <= left_q - 1'b1;
      asked_q <= asked_q + 1'b1;
    end
    if (read_done_i) filled_q <= filled_q + 1'b1;

    if (token_i) begin
      sent_q <= '0;
      answer_q <= !open_i ? UsbAnswerStall :
          filling_o || filled_q == '0 ? UsbAnswerNak : UsbAnswerAck;
    end
    if (step_i) sent_q <= sent_q + 1'b1;
    if (good_i && answer_q == UsbAnswerAck) {asked_q, filled_q} <= '0;

    // The old range's reads must be answered first.
    if (starting_q && asked_q == filled_q) begin
      starting_q <= 1'b0;
      {asked_q, filled_q} <= '0;
      answer_q <= UsbAnswerNak;
      read_word_o <= first_word_i;
      left_q <= words_i;
    end
    if (start_i) starting_q <= 1'b1;
    if (rst_i) {starting_q, left_q, asked_q, filled_q} <= '0;
  end
endmodule
