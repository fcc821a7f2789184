// Finds the alignment markers of one of four lanes, which say which lane it is, and checks the
// parity that they carry.
//
// One marker gives lock, since 48 of its bits are fixed. IEEE 802.3 waits for a second, which would
// miss another 105 us of a link that has just come up. Four wrong markers in a row lose the lock.
module eth_marker_lock
  import eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,  // Also while there is no block lock

    input logic   valid_i,
    input block_t block_i,

    output logic           locked_o,
    output lane_t          lane_o,
    output marker_offset_t offset_o,  // Of the next block, which is block_i while that is valid
    output logic           error_o    // A pulse: a marker was wrong, or its parity
);
  localparam int unsigned ParityByte = 3;

  logic [7:0] parity_q;  // Of the blocks from the last marker on
  logic [1:0] misses_q;  // Wrong markers in a row

  function automatic logic is_marker_of(input lane_t lane);
    return 32'(block_i.sync) == SyncControl && block_i.bytes[2:0] == Markers[lane] &&
        block_i.bytes[6:4] == ~Markers[lane];
  endfunction

  function automatic logic [7:0] block_parity();
    logic [7:0] parity;
    parity = {3'b0, block_i.sync, 3'b0};
    for (int i = 0; i < BlockBytes; i++) parity ^= block_i.bytes[i];
    return parity;
  endfunction

  always_ff @(posedge clk_i) begin
    error_o <= 1'b0;
    if (valid_i) begin
      parity_q <= (offset_o == '0 ? '0 : parity_q) ^ block_parity();
      if (locked_o) offset_o <= offset_o + 1'b1;
      if (offset_o == '0) begin
        lane_mask_t found;
        for (int lane = 0; lane < Lanes; lane++) found[lane] = is_marker_of(lane_t'(lane));
        if (!locked_o) begin
          locked_o <= found != '0;
          offset_o <= marker_offset_t'(found != '0);
          misses_q <= '0;
          for (int lane = 0; lane < Lanes; lane++) if (found[lane]) lane_o <= lane_t'(lane);
        end else begin
          error_o  <= !found[lane_o] || block_i.bytes[ParityByte] != parity_q;
          misses_q <= found[lane_o] ? '0 : misses_q + 1'b1;
          if (!found[lane_o] && misses_q == '1) {locked_o, offset_o} <= '0;
        end
      end
    end
    if (rst_i) {locked_o, offset_o, error_o} <= '0;

    assert (rst_i || locked_o || offset_o == '0);
  end
endmodule
