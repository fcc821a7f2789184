// Endpoint 0. It holds the last setup packet, and a buffer of one packet for each direction. The
// firmware runs the control transfers.
//
// A setup packet is always accepted, as USB demands. Other tokens get NAK until the firmware has
// offered a packet or made room for one, or STALL if it has refused the transfer.
module usb_control_endpoint
  import soc_pkg::*, usb_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic       bus_reset_i,
    input  from_core_t core_i,
    output to_core_t   core_o,

    // From and to the registers
    input  usb_control_t        control_i,
    input  usb_events_t         clear_i,
    output usb_events_t         events_o,
    output logic         [63:0] setup_o,
    output logic         [ 6:0] received_bytes_o,

    // The CPU reads the packet that was received, and writes the one to send.
    input  logic        cpu_read_i,
    input  logic        cpu_write_i,
    input  logic [ 3:0] cpu_word_i,
    input  logic [31:0] cpu_data_i,
    output logic [31:0] cpu_data_o
);
  localparam int unsigned Words = ControlPacketBytes / 4;

  // What the firmware has allowed.
  logic in_ready_q;  // A packet waits for the host
  logic [6:0] offered_bytes_q;  // Its length
  logic out_ready_q;  // A packet from the host has room
  logic stalled_q;  // The transfer is refused

  // The transaction that is under way.
  usb_token_e token_q;
  usb_answer_e answer_q;
  logic [3:0] word_q;  // Its next word in the buffer
  logic [31:0] to_host;

  assign core_o = '{answer: answer_q, bytes: 10'(offered_bytes_q), data: to_host};

  two_port_ram #(
      .Width(32),
      .Depth(Words)
  ) u_received (
      .clk_i,
      .write_i        (core_i.step && token_q == UsbTokenOut && answer_q == UsbAnswerAck),
      .write_address_i(word_q),
      .write_data_i   (core_i.data),
      .read_i         (cpu_read_i),
      .read_address_i (cpu_word_i),
      .read_data_o    (cpu_data_o)
  );

  two_port_ram #(
      .Width(32),
      .Depth(Words)
  ) u_to_send (
      .clk_i,
      .write_i        (cpu_write_i),
      .write_address_i(cpu_word_i),
      .write_data_i   (cpu_data_i),
      .read_i         (core_i.step),
      .read_address_i (word_q),
      .read_data_o    (to_host)
  );

  always_ff @(posedge clk_i) begin
    events_o <= events_o & ~clear_i;
    // What the firmware meant for a transfer that the host has given up must not reach the next.
    assert (rst_i || !(events_o.setup || events_o.bus_reset) ||
            {in_ready_q, out_ready_q, stalled_q} == '0);
    if (!events_o.setup && !events_o.bus_reset) begin
      if (control_i.send) {in_ready_q, offered_bytes_q} <= {1'b1, control_i.bytes};
      if (control_i.take) out_ready_q <= 1'b1;
      if (control_i.stall) stalled_q <= 1'b1;
    end

    if (core_i.starts) begin
      logic ready;
      ready = core_i.token == UsbTokenIn ? in_ready_q : out_ready_q;
      token_q <= core_i.token;
      word_q <= '0;
      answer_q <= core_i.token == UsbTokenSetup ? UsbAnswerAck :
          stalled_q ? UsbAnswerStall : ready ? UsbAnswerAck : UsbAnswerNak;
    end
    if (core_i.step) begin
      word_q <= word_q + 1'b1;
      if (token_q == UsbTokenSetup) setup_o <= {core_i.data, setup_o[63:32]};
    end
    if (core_i.good && answer_q == UsbAnswerAck) begin
      case (token_q)
        UsbTokenIn: {in_ready_q, events_o.sent} <= 2'b01;
        UsbTokenOut: {out_ready_q, events_o.received, received_bytes_o} <= {2'b01, core_i.bytes};
        default: {in_ready_q, out_ready_q, stalled_q, events_o.setup} <= 4'b0001;  // SETUP
      endcase
    end

    if (rst_i || bus_reset_i) begin
      {in_ready_q, out_ready_q, stalled_q} <= '0;
      answer_q <= UsbAnswerNak;
      events_o <= '{bus_reset: !rst_i, default: '0};
    end
  end
endmodule
