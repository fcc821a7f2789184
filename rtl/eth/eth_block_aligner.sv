// Cuts one lane's raw bits into blocks, and finds where blocks begin, as in IEEE 802.3 clause 49.
//
// A sync header is valid if its two bits differ. Without lock, each invalid header makes the cut
// slip by one bit, and 64 valid ones in a row give lock. With lock, 16 invalid ones among 64 lose
// it.
module eth_block_aligner
  import eth_spec_pkg::*, eth_pkg::*;
#(
    parameter int unsigned InBits = LaneBits,  // Fewer than the blocks have
    parameter int unsigned Blocks = 1
) (
    input logic clk_i,
    input logic rst_i,

    input logic              valid_i,
    input logic [InBits-1:0] bits_i,
    input logic              signal_i,

    output logic                valid_o,  // Also without lock
    output block_t [Blocks-1:0] blocks_o,
    output logic                locked_o
);
  localparam int unsigned OutBits = Blocks * BlockBits;
  localparam int unsigned WindowBlocks = 64;
  localparam int unsigned InvalidToUnlock = 16;

  typedef logic [$clog2(OutBits+1)-1:0] offset_t;

  logic [OutBits-2:0] history_q;  // The latest bits, the newest highest
  offset_t offset_q;  // The last bit of the next blocks is so far after the first of bits_i
  logic stale_q;  // blocks_o were cut before the last slip
  logic [$clog2(WindowBlocks):0] tested_q;  // Headers in this window
  logic [$clog2(InvalidToUnlock):0] invalid_q;  // Those of them that were invalid

  logic completes;
  logic tests;
  logic [$clog2(Blocks):0] invalid;
  logic slips;

  assign completes = valid_i && 32'(offset_q) < InBits;
  assign tests = valid_o && !stale_q;
  assign slips = tests && invalid != '0 && !locked_o;

  always_comb begin
    invalid = '0;
    for (int i = 0; i < Blocks; i++) invalid += $bits(invalid)'(~^blocks_o[i].sync);
  end

  always_ff @(posedge clk_i) begin
    valid_o <= completes;
    stale_q <= slips;
    if (valid_i) begin
      logic [InBits+OutBits-2:0] window;
      window = {bits_i, history_q};
      history_q <= window[InBits+:OutBits-1];
      if (completes) blocks_o <= OutBits'(window >> offset_q[$clog2(InBits)-1:0]);
    end
    offset_q <= offset_q + offset_t'(slips) +
        (completes ? offset_t'(OutBits - InBits) : valid_i ? -offset_t'(InBits) : '0);

    if (tests) begin
      tested_q  <= tested_q + $bits(tested_q)'(Blocks);
      invalid_q <= invalid_q + $bits(invalid_q)'(invalid);
      if (32'(invalid_q) >= InvalidToUnlock || slips) begin
        {locked_o, tested_q, invalid_q} <= '0;
      end else if (32'(tested_q) == WindowBlocks - Blocks) begin
        locked_o <= 1'b1;
        {tested_q, invalid_q} <= '0;
      end
    end
    if (rst_i || !signal_i) {locked_o, tested_q, invalid_q} <= '0;
    if (rst_i) {valid_o, offset_q} <= '0;

    assert (rst_i || 32'(offset_q) <= OutBits);
  end
endmodule
