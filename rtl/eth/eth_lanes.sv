// Turns one direction's raw bits into words of scrambled blocks, from one lane or from four.
module eth_lanes
  import hw_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic       wide_i,    // Four lanes share bits_i. Otherwise lane 0 has them all
    input lane_mask_t invert_i,

    input logic                valid_i,
    input logic [WordBits-1:0] bits_i,
    input lane_mask_t          signal_i,

    output logic            step_o,  // Also without lock
    output scrambled_word_t word_o,
    output obstacle_e       obstacle_o,  // ObstacleNone once the words are `locked`
    output lane_mask_t      obstacle_lanes_o
);
  logic single_valid;
  block_t [WordBlocks-1:0] single_blocks;
  logic single_lock;

  eth_block_aligner #(
      .InBits(WordBits),
      .Blocks(WordBlocks)
  ) u_single (
      .clk_i,
      .rst_i   (rst_i || wide_i),
      .valid_i (valid_i && !wide_i),
      .bits_i  (bits_i ^ {WordBits{invert_i[0]}}),
      .signal_i(signal_i[0]),
      .valid_o (single_valid),
      .blocks_o(single_blocks),
      .locked_o(single_lock)
  );

  lane_mask_t lane_valid;
  block_t [Lanes-1:0] lane_blocks;
  lane_mask_t lane_lock;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    eth_block_aligner u_aligner (
        .clk_i,
        .rst_i   (rst_i || !wide_i),
        .valid_i (valid_i && wide_i),
        .bits_i  (bits_i[LaneBits*lane+:LaneBits] ^ {LaneBits{invert_i[lane]}}),
        .signal_i(signal_i[lane]),
        .valid_o (lane_valid[lane]),
        .blocks_o(lane_blocks[lane]),
        .locked_o(lane_lock[lane])
    );
  end

  logic deskewed_step;
  scrambled_word_t deskewed;
  obstacle_e deskew_obstacle;
  lane_mask_t deskew_lanes;

  eth_deskew u_deskew (
      .clk_i,
      .rst_i           (rst_i || !wide_i),
      .block_lock_i    (lane_lock),
      .valid_i         (lane_valid),
      .blocks_i        (lane_blocks),
      .step_o          (deskewed_step),
      .word_o          (deskewed),
      .obstacle_o      (deskew_obstacle),
      .obstacle_lanes_o(deskew_lanes)
  );

  lane_mask_t silent;
  lane_mask_t unlocked;
  assign silent   = wide_i ? ~signal_i : lane_mask_t'(!signal_i[0]);
  assign unlocked = wide_i ? ~lane_lock : lane_mask_t'(!single_lock);

  always_ff @(posedge clk_i) begin
    step_o <= deskewed_step || single_valid;
    if (deskewed_step) word_o <= deskewed;
    if (single_valid) word_o <= '{locked: single_lock, blocks: single_blocks, default: '0};

    obstacle_o <= wide_i ? deskew_obstacle : ObstacleNone;
    obstacle_lanes_o <= wide_i ? deskew_lanes : '0;
    if (unlocked != '0) {obstacle_o, obstacle_lanes_o} <= {ObstacleNoBlockLock, unlocked};
    if (silent != '0) {obstacle_o, obstacle_lanes_o} <= {ObstacleNoSignal, silent};
  end
endmodule
