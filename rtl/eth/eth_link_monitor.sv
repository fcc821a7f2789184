// Decides whether the link is up, and whether it carries a fault signal.
//
// Block lock is not enough: one lane of 40G has valid sync headers, and descrambles to noise. So
// the link comes up after 16 words with control blocks and without a bad one. Then a counter goes
// up for each word with a bad block, and down for each other word with a control block. At 31 it is
// down.
module eth_link_monitor
  import eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic          step_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input decoded_word_t word_i,  // The bytes do not matter here
    /* verilator lint_on UNUSEDSIGNAL */

    output logic up_o,
    output logic bad_blocks_o,  // It has lock, but they keep it down
    output logic local_fault_o,
    output logic remote_fault_o
);
  localparam int unsigned WordsToComeUp = 16;
  localparam int unsigned HoldWords = FaultHoldBlocks / WordBlocks;

  logic [4:0] score_q;  // Down: good words that are still needed. Up: the counter
  logic [$clog2(HoldWords)-1:0] hold_q;  // Words since the last fault ordered set

  always_ff @(posedge clk_i) begin
    if (step_i && !word_i.is_markers) begin
      logic bad, control;
      {bad, control} = '0;
      for (int i = 0; i < WordBlocks; i++) begin
        bad |= word_i.blocks[i].block_type == BlockBad;
        control |= word_i.blocks[i].block_type != BlockData;
      end

      if (bad && up_o && score_q != '1) begin
        score_q <= score_q + 1'b1;
      end else if (bad) begin
        score_q <= 5'(WordsToComeUp);
        {up_o, bad_blocks_o} <= 2'b01;
      end else if (score_q == '0) begin
        {up_o, bad_blocks_o} <= 2'b10;
      end else if (control) begin
        score_q <= score_q - 1'b1;
      end

      hold_q <= hold_q + 1'b1;
      if (word_i.local_fault || word_i.remote_fault) begin
        hold_q <= '0;
        {local_fault_o, remote_fault_o} <= {word_i.local_fault, !word_i.local_fault};
      end else if (hold_q == '1) begin
        {local_fault_o, remote_fault_o} <= '0;
      end
    end
    if (rst_i || (step_i && !word_i.locked)) begin
      score_q <= 5'(WordsToComeUp);
      {up_o, bad_blocks_o, local_fault_o, remote_fault_o, hold_q} <= '0;
    end
  end
endmodule
