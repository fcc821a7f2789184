// The front end for 100G Ethernet. An FPGA's own MAC receives each direction, and has checked and
// removed the FCS. It needs the wide engine.
//
//   eth_mac_framer -> eth_frame_checks
module eth_mac_front_end
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*, eth_pkg::*;
(
    // For each direction: the MAC's AXI4-Stream, which has no `ready`, and its status. All belong
    // to clk_i. A frame starts in bits 7:0 of a word, and only its last word may lack bytes. With
    // that word, `tuser` marks a bad frame.
    input logic         rx0_tvalid_i,
    input logic [511:0] rx0_tdata_i,
    input logic [ 63:0] rx0_tkeep_i,
    input logic         rx0_tlast_i,
    input logic         rx0_tuser_i,
    input logic         rx0_up_i,
    input logic         rx0_local_fault_i,
    input logic         rx0_remote_fault_i,
    input logic         rx1_tvalid_i,
    input logic [511:0] rx1_tdata_i,
    input logic [ 63:0] rx1_tkeep_i,
    input logic         rx1_tlast_i,
    input logic         rx1_tuser_i,
    input logic         rx1_up_i,
    input logic         rx1_local_fault_i,
    input logic         rx1_remote_fault_i,

    input  logic            clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,  // The lanes are the MAC's business
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  if (!IsWide) begin : g_check
    $error("the front end for 100G needs IBSCOPE_BEAT_BYTES defined as 64");
  end

  assign protocol_o = ProtocolEthernet;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    mac_word_t word;
    logic up;
    logic local_fault;
    logic remote_fault;
    link_state_t state_q;
    logic framed_valid;
    frame_beat_t framed;
    logic [1:0] stages_busy;

    assign word = dir == 0 ?
        {rx0_tvalid_i, rx0_tlast_i, rx0_tuser_i, rx0_tkeep_i, rx0_tdata_i} :
        {rx1_tvalid_i, rx1_tlast_i, rx1_tuser_i, rx1_tkeep_i, rx1_tdata_i};
    assign {up, local_fault, remote_fault} = dir == 0 ?
        {rx0_up_i, rx0_local_fault_i, rx0_remote_fault_i} :
        {rx1_up_i, rx1_local_fault_i, rx1_remote_fault_i};

    // A link state has 100G as four lanes of 25G. The reset shows as a link that is down, which
    // ends any frame.
    always_ff @(posedge clk_i) begin
      state_q <= '{up: up && !ctrl_i.rst, wide: 1'b1, rate: rate_e'(Speed25G),
                   local_fault: up && local_fault, remote_fault: up && remote_fault,
                   obstacle: ObstacleNone, default: '0};
    end

    eth_mac_framer u_framer (
        .clk_i,
        .recording_i(ctrl_i.recording),
        .word_i     (word),
        .state_i    (state_q),
        .now_ns_i   (ctrl_i.now.ns),
        .valid_o    (framed_valid),
        .beat_o     (framed),
        .busy_o     (stages_busy[0])
    );

    eth_frame_checks u_checks (
        .clk_i,
        .rst_i   (!ctrl_i.recording),
        .valid_i (framed_valid),
        .beat_i  (framed),
        .ready_i (ctrl_i.ready[dir]),
        .valid_o (streams_o[dir].valid),
        .beat_o  (streams_o[dir].beat),
        .layout_o(streams_o[dir].layout),
        .busy_o  (stages_busy[1])
    );

    assign streams_o[dir].link_state = state_q;
    assign streams_o[dir].busy = stages_busy != '0;
  end
endmodule
