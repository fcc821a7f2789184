// One direction of an Ethernet link, from raw bits to checked beats for the engine. eth_pkg defines
// the words that the modules use, and docs/internals/ethernet.md gives an overview.
//
//   eth_clock_crossing -> eth_lanes -> eth_block_decoder -> eth_frame_finder     always run
//     -> eth_framer -> eth_fcs_checker -> eth_frame_checks
//
// The second line is in reset unless a run is being recorded. No stage can stall.
module eth_receiver
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic                rx_clk_i,
    input logic [WordBits-1:0] rx_bits_i,
    input lane_mask_t          rx_signal_i,

    input logic        clk_i,
    input logic        rst_i,
    input speed_e      speed_i,
    input logic        recording_i,
    input logic [15:0] period_i,  // Of clk_i, in 1/256 ns
    input fine_time_t  now_i,
    input lane_mask_t  invert_i,

    input  logic    ready_i,
    output stream_t stream_o
);
  // Each stage's outputs. Its ports say what they mean.
  logic crossed_valid;
  logic [WordBits-1:0] crossed_bits;
  lane_mask_t signal;
  logic overrun;

  logic scrambled_step;
  scrambled_word_t scrambled;
  obstacle_e obstacle;
  lane_mask_t obstacle_lanes;

  logic decoded_step;
  decoded_word_t decoded_word;

  logic up;
  logic bad_blocks;
  logic local_fault;
  logic remote_fault;
  link_state_t state_q;

  logic found_step;
  logic found_markers;
  framed_word_t found;
  time_t found_ns;

  logic framed_valid;
  frame_beat_t framed;

  logic stripped_valid;
  frame_beat_t stripped;

  logic [2:0] stages_busy;

  eth_clock_crossing u_crossing (
      .rx_clk_i,
      .rx_bits_i,
      .rx_signal_i,
      .clk_i,
      .rst_i,
      .valid_o  (crossed_valid),
      .bits_o   (crossed_bits),
      .signal_o (signal),
      .overrun_o(overrun)
  );

  eth_lanes u_lanes (
      .clk_i,
      .rst_i,
      .wide_i          (speed_i == Speed40G),
      .invert_i,
      .valid_i         (crossed_valid),
      .bits_i          (crossed_bits),
      .signal_i        (signal),
      .step_o          (scrambled_step),
      .word_o          (scrambled),
      .obstacle_o      (obstacle),
      .obstacle_lanes_o(obstacle_lanes)
  );

  eth_block_decoder u_decoder (
      .clk_i,
      .step_i(scrambled_step),
      .word_i(scrambled),
      .step_o(decoded_step),
      .word_o(decoded_word)
  );

  eth_link_monitor u_monitor (
      .clk_i,
      .rst_i,
      .step_i        (decoded_step),
      .word_i        (decoded_word),
      .up_o          (up),
      .bad_blocks_o  (bad_blocks),
      .local_fault_o (local_fault),
      .remote_fault_o(remote_fault)
  );

  always_ff @(posedge clk_i) begin
    state_q <= '{up: up, wide: speed_i == Speed40G, rate: rate_e'(speed_i), overrun: overrun,
                 local_fault: up && local_fault, remote_fault: up && remote_fault,
                 obstacle: ObstacleNone, default: '0};
    if (!up) begin
      state_q.obstacle <= obstacle == ObstacleNone && bad_blocks ? ObstacleBadBlocks : obstacle;
      state_q.inverted <= obstacle_lanes;
    end
  end

  eth_frame_finder u_finder (
      .clk_i,
      .rst_i,
      .up_i        (up),
      .step_i      (decoded_step),
      .word_i      (decoded_word),
      .step_o      (found_step),
      .is_markers_o(found_markers),
      .word_o      (found)
  );

  eth_word_timer u_timer (
      .clk_i,
      .rst_i,
      .speed_i,
      .period_i,
      .now_i,
      .step_i   (found_step),
      .quad_i   (found.begins ? found.first_quad : '0),
      .time_ns_o(found_ns)
  );

  eth_framer u_framer (
      .clk_i,
      .rst_i       (!recording_i),
      .state_i     (state_q),
      .step_i      (found_step),
      .is_markers_i(found_markers),
      .word_i      (found),
      .time_ns_i   (found_ns),
      .valid_o     (framed_valid),
      .beat_o      (framed),
      .busy_o      (stages_busy[0])
  );

  eth_fcs_checker u_fcs (
      .clk_i,
      .rst_i  (!recording_i),
      .valid_i(framed_valid),
      .beat_i (framed),
      .valid_o(stripped_valid),
      .beat_o (stripped),
      .busy_o (stages_busy[1])
  );

  eth_frame_checks u_checks (
      .clk_i,
      .rst_i   (!recording_i),
      .valid_i (stripped_valid),
      .beat_i  (stripped),
      .ready_i,
      .valid_o (stream_o.valid),
      .beat_o  (stream_o.beat),
      .layout_o(stream_o.layout),
      .busy_o  (stages_busy[2])
  );

  assign stream_o.link_state = state_q;
  assign stream_o.busy = stages_busy != '0;
endmodule
