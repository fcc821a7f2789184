// The front end for InfiniBand: one receiver for each direction of the link.
module ib_front_end
  import hw_pkg::*, front_end_pkg::*;
(
    // For each direction: the recovered clock, 40 raw bits of each lane, and for each ten of them
    // whether there was a signal. Lane 0 and the first bit on the wire are lowest.
    input logic         rx0_clk_i,
    input logic [159:0] rx0_bits_i,
    input logic [ 15:0] rx0_signal_i,
    input logic         rx1_clk_i,
    input logic [159:0] rx1_bits_i,
    input logic [ 15:0] rx1_signal_i,

    input  logic            clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,  // A packet on a link cannot pause, so no stop waits long
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  assign protocol_o = ProtocolInfiniband;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    ib_receiver u_receiver (
        .rx_clk_i   (dir == 0 ? rx0_clk_i : rx1_clk_i),
        .rx_bits_i  (dir == 0 ? rx0_bits_i : rx1_bits_i),
        .rx_signal_i(dir == 0 ? rx0_signal_i : rx1_signal_i),
        .clk_i,
        .rst_i      (ctrl_i.rst),
        .recording_i(ctrl_i.recording),
        .period_i   (ctrl_i.period),
        .now_i      (ctrl_i.now),
        .override_i (ctrl_i.link_override[dir]),
        .state_o    (streams_o[dir].link_state),
        .ready_i    (ctrl_i.ready[dir]),
        .valid_o    (streams_o[dir].valid),
        .beat_o     (streams_o[dir].beat),
        .layout_o   (streams_o[dir].layout),
        .busy_o     (streams_o[dir].busy)
    );
  end
endmodule
