// The front end for Ethernet: one receiver for each direction of the link.
module eth_front_end
  import hw_pkg::*, front_end_pkg::*;
(
    // What the board has set its transceivers to: 1, 2 or 3 for 10G, 25G or 40G. It belongs to
    // clk_i, and changes only during a reset.
    input logic [  1:0] speed_i,
    // For each direction: the recovered clock, 128 raw bits, and whether each lane has a signal. At
    // 40G each lane has 32 of the bits. Lane 0 and the first bit on the wire are lowest.
    input logic         rx0_clk_i,
    input logic [127:0] rx0_bits_i,
    input logic [  3:0] rx0_signal_i,
    input logic         rx1_clk_i,
    input logic [127:0] rx1_bits_i,
    input logic [  3:0] rx1_signal_i,

    input  logic            clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,  // The markers give the lanes' order, so nothing overrides it
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  assign protocol_o = ProtocolEthernet;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    eth_receiver u_receiver (
        .rx_clk_i   (dir == 0 ? rx0_clk_i : rx1_clk_i),
        .rx_bits_i  (dir == 0 ? rx0_bits_i : rx1_bits_i),
        .rx_signal_i(dir == 0 ? rx0_signal_i : rx1_signal_i),
        .clk_i,
        .rst_i      (ctrl_i.rst),
        .speed_i    (eth_pkg::speed_e'(speed_i)),
        .recording_i(ctrl_i.recording),
        .period_i   (ctrl_i.period),
        .now_i      (ctrl_i.now),
        .invert_i   (ctrl_i.link_override[dir].force_polarity ?
                         ctrl_i.link_override[dir].inverted : '0),
        .ready_i    (ctrl_i.ready[dir]),
        .stream_o   (streams_o[dir])
    );
  end
endmodule
