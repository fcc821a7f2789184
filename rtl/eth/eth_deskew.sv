// Puts the blocks of four lanes back into the order in which they were sent.
//
// Each lane writes its blocks into a small RAM, at their offset from the lane's marker. The blocks
// at one offset make a row, which is read once the latest lane has written it. A row leaves as two
// words in consecutive cycles, so the core clock must be over twice as fast as a lane's blocks.
module eth_deskew
  import hw_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    // By physical lane.
    input lane_mask_t         block_lock_i,
    input lane_mask_t         valid_i,
    input block_t [Lanes-1:0] blocks_i,

    output logic            step_o,  // Also without lock
    output scrambled_word_t word_o,
    // What is wrong, if the lanes have block lock and are not aligned.
    output obstacle_e       obstacle_o,
    output lane_mask_t      obstacle_lanes_o
);
  localparam int unsigned Depth = 512;  // 64 would do, but this makes it block RAM, and saves LUTs
  // 180 ns are 28.1 blocks. The rest is for where in a clock's bits each lane's marker ends.
  localparam int unsigned MostLead = 32;

  typedef logic [$clog2(Depth)-1:0] address_t;

  lane_mask_t marker_lock;
  lane_t [Lanes-1:0] lane_numbers;
  marker_offset_t [Lanes-1:0] offsets;
  lane_mask_t marker_errors;
  lane_mask_t near_marker;  // The lane's marker came at most MostLead blocks ago
  lane_mask_t has_row;
  lane_mask_t repeated;  // Another lane has the same number
  block_t [Lanes-1:0] row;

  logic aligned_q;
  marker_offset_t read_q;  // The next row
  logic first_half_q;  // `row` has just been read
  logic second_half_q;
  logic row_locked_q;
  logic row_is_markers_q;
  logic parity_error_q;  // Waits for the next word
  lane_t [Lanes-1:0] source_q;  // For each lane number, the physical lane that has it
  logic reads;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    eth_marker_lock u_markers (
        .clk_i,
        .rst_i   (rst_i || !block_lock_i[lane]),
        .valid_i (valid_i[lane]),
        .block_i (blocks_i[lane]),
        .locked_o(marker_lock[lane]),
        .lane_o  (lane_numbers[lane]),
        .offset_o(offsets[lane]),
        .error_o (marker_errors[lane])
    );

    two_port_ram #(
        .Width(BlockBits),
        .Depth(Depth)
    ) u_blocks (
        .clk_i,
        .write_i        (valid_i[lane]),
        .write_address_i(address_t'(offsets[lane])),
        .write_data_i   (blocks_i[lane]),
        .read_i         (reads),
        .read_address_i (address_t'(read_q)),
        .read_data_o    (row[lane])
    );

    assign near_marker[lane] = offsets[lane] != '0 && 32'(offsets[lane]) <= MostLead;
    assign has_row[lane] = address_t'(offsets[lane]) != address_t'(read_q);

    always_comb begin
      repeated[lane] = 1'b0;
      for (int other = 0; other < Lanes; other++) begin
        repeated[lane] |= other != lane && lane_numbers[other] == lane_numbers[lane];
      end
    end
  end

  // Without alignment, rows without lock keep the later stages moving.
  assign reads = !first_half_q && (!aligned_q || has_row == '1);

  always_ff @(posedge clk_i) begin
    obstacle_o <= ObstacleNone;
    obstacle_lanes_o <= '0;
    if (marker_lock != '1) begin
      aligned_q <= 1'b0;
      obstacle_o <= ObstacleNoMarkers;
      obstacle_lanes_o <= ~marker_lock;
    end else if (aligned_q) begin
      read_q <= read_q + marker_offset_t'(reads);
    end else if (repeated != '0) begin
      obstacle_o <= ObstacleRepeatedLane;
      obstacle_lanes_o <= repeated;
    end else if (near_marker != '1) begin
      obstacle_o <= ObstacleSkew;
    end else begin
      aligned_q <= 1'b1;
      read_q <= 1;
      for (int lane = 0; lane < Lanes; lane++) source_q[lane_numbers[lane]] <= lane_t'(lane);
    end

    first_half_q  <= reads;
    second_half_q <= first_half_q;
    if (reads) begin
      row_locked_q <= aligned_q && marker_lock == '1;
      row_is_markers_q <= aligned_q && read_q == '0;
    end

    step_o <= first_half_q || second_half_q;
    parity_error_q <= marker_errors != '0 || (parity_error_q && !first_half_q && !second_half_q);
    if (first_half_q || second_half_q) begin
      word_o.locked <= row_locked_q;
      word_o.is_markers <= row_is_markers_q;
      word_o.parity_error <= parity_error_q;
      for (int i = 0; i < WordBlocks; i++) begin
        word_o.blocks[i] <= row[source_q[{second_half_q, 1'(i)}]];
      end
    end
    if (rst_i) {aligned_q, first_half_q, second_half_q, parity_error_q, step_o} <= '0;

    assert (rst_i || !(first_half_q && second_half_q));
  end
endmodule
