// Endpoint 1, which sends a range of the board's RAM to the host without the CPU.
//
// It fills a buffer with one packet, and answers NAK meanwhile. The packet stays there until the
// host has acknowledged it, so a damaged one is sent again. Then the buffer is filled anew. No
// zero-length packet follows a range that ends with a full packet.
module usb_bulk_endpoint
  import soc_pkg::*, usb_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    // From and to the USB core; see usb_pkg
    input  logic     token_i,  // An IN transaction starts
    input  logic     step_i,   // The USB core asks for the packet's next word
    input  logic     acked_i,  // The host has acknowledged the packet
    output to_core_t core_o,

    input  logic        full_speed_i,  // Packets are then smaller
    input  logic        open_i,        // If low, every token gets STALL
    input  logic        start_i,       // Send the range below, in place of what is left
    input  logic [29:0] first_word_i,  // In 32-bit words. Both are read some cycles after start_i
    input  logic [29:0] words_i,
    output logic        filling_o,     // The next packet is still being read from the RAM

    // To the RAM. Several reads may be outstanding, and they are answered in order.
    output logic        read_o,
    input  logic        read_taken_i,
    output logic [29:0] read_word_o,
    input  logic        read_done_i,
    input  logic [31:0] read_data_i
);
  localparam int unsigned Words = BulkPacketBytes / 4;
  typedef logic [$clog2(Words):0] count_t;

  logic starting_q;  // A new range waits for the old one's reads to be answered
  logic [29:0] words_left_q;  // Of the range, not requested yet
  count_t requested_q;  // Words of this packet that have been requested from the RAM
  count_t filled_q;  // Those that have arrived
  logic [$clog2(Words)-1:0] sent_q;  // Those that the USB core has taken in this transaction
  usb_answer_e answer_q;
  logic [31:0] to_host;

  assign read_o = words_left_q != '0 && !starting_q &&
      32'(requested_q) < (full_speed_i ? FullSpeedBulkPacketBytes / 4 : Words);
  assign filling_o = read_o || requested_q != filled_q || starting_q;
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
    // The buffer does not overflow, and the RAM answers only what was requested.
    assert (rst_i || (filled_q <= requested_q && 32'(requested_q) <= Words));
    assert (rst_i || !read_done_i || filled_q != requested_q);

    if (read_o && read_taken_i) begin
      read_word_o <= read_word_o + 1'b1;
      words_left_q <= words_left_q - 1'b1;
      requested_q <= requested_q + 1'b1;
    end
    if (read_done_i) filled_q <= filled_q + 1'b1;

    if (token_i) begin
      sent_q <= '0;
      answer_q <= !open_i ? UsbAnswerStall :
          filling_o || filled_q == '0 ? UsbAnswerNak : UsbAnswerAck;
    end
    if (step_i) sent_q <= sent_q + 1'b1;
    if (acked_i && answer_q == UsbAnswerAck) {requested_q, filled_q} <= '0;

    if (starting_q && requested_q == filled_q) begin
      starting_q <= 1'b0;
      {requested_q, filled_q} <= '0;
      answer_q <= UsbAnswerNak;
      read_word_o <= first_word_i;
      words_left_q <= words_i;
    end
    if (start_i) starting_q <= 1'b1;
    if (rst_i) {starting_q, words_left_q, requested_q, filled_q} <= '0;
  end
endmodule
