// Descrambles words, and says what each block is.
//
//   Cycle 1   plain_q   The descrambled word.
//   Cycle 2   word_o    Its blocks with their types.
//
// A wrong bit on the wire comes out of the descrambler three times: as itself, and 39 and 58 bits
// later. So it can damage two blocks.
module eth_block_decoder
  import eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,

    input logic            step_i,
    input scrambled_word_t word_i,

    output logic          step_o,
    output decoded_word_t word_o
);
  localparam int unsigned DataBits = 8 * BlockBytes * WordBlocks;
  localparam logic [6:0][7:0] PreambleBytes = {8'(StartDelimiter), {6{8'(Preamble)}}};

  logic [ScramblerFarTap-1:0] history_q;  // The latest scrambled bits, the newest highest
  logic has_history_q;  // They came with lock
  logic plain_step_q;
  scrambled_word_t plain_q;

  always_ff @(posedge clk_i) begin
    plain_step_q <= step_i;
    if (step_i) begin
      logic [DataBits+ScramblerFarTap-1:0] bits;
      bits = {word_i.blocks[1].bytes, word_i.blocks[0].bytes, history_q};
      plain_q <= word_i;
      plain_q.locked <= word_i.locked && has_history_q;
      {plain_q.blocks[1].bytes, plain_q.blocks[0].bytes} <= bits[ScramblerFarTap+:DataBits] ^
          bits[ScramblerFarTap-ScramblerNearTap+:DataBits] ^ bits[0+:DataBits];
      if (!word_i.is_markers) history_q <= bits[DataBits+:ScramblerFarTap];
      has_history_q <= word_i.locked;
    end
  end

  // All eight control characters of seven bits are idle, or all are low power idle.
  function automatic logic is_idle(input logic [7:0][6:0] characters);
    return characters == '0 || characters == {8{7'(LowPowerIdle)}};
  endfunction

  function automatic decoded_block_t decode(input block_t block);
    decoded_block_t decoded;
    decoded = '{block_type: BlockBad, bytes: block.bytes, default: '0};
    if (32'(block.sync) == SyncData) decoded.block_type = BlockData;
    if (32'(block.sync) == SyncControl) begin
      case (32'(block.bytes[0]))
        TypeIdle: if (is_idle(block.bytes[7:1])) decoded.block_type = BlockIdle;
        TypeOrderedSet, TypeLateOrderedSet, TypeTwoOrderedSets: decoded.block_type = BlockIdle;
        TypeStart: begin
          decoded.block_type   = BlockStart;
          decoded.bad_preamble = block.bytes[7:1] != PreambleBytes;
        end
        TypeLateStart, TypeOrderedSetAndStart: begin
          decoded.block_type   = BlockLateStart;
          decoded.bad_preamble = block.bytes[7:5] != PreambleBytes[2:0];
        end
        default: begin
          for (int count = 0; count < BlockBytes; count++) begin
            if (block.bytes[0] == Terminates[count]) begin
              decoded.block_type = BlockTerminate;
              decoded.count = 3'(count);
            end
          end
        end
      endcase
      decoded.bytes[6:0] = block.bytes[7:1];
    end
    return decoded;
  endfunction

  // Byte 4 has the O codes of both ordered sets. That of a fault is 0.
  function automatic logic has_ordered_set(input block_t block, input logic [23:0] wanted);
    logic early, late;
    early = 32'(block.bytes[0]) inside {TypeOrderedSet, TypeTwoOrderedSets, TypeOrderedSetAndStart};
    late = 32'(block.bytes[0]) inside {TypeLateOrderedSet, TypeTwoOrderedSets};
    return 32'(block.sync) == SyncControl &&
        ((early && block.bytes[4][3:0] == '0 && block.bytes[3:1] == wanted) ||
         (late && block.bytes[4][7:4] == '0 && block.bytes[7:5] == wanted));
  endfunction

  always_ff @(posedge clk_i) begin
    step_o <= plain_step_q;
    if (plain_step_q) begin
      word_o.locked <= plain_q.locked;
      word_o.is_markers <= plain_q.is_markers;
      word_o.parity_error <= plain_q.parity_error;
      {word_o.local_fault, word_o.remote_fault} <= '0;
      for (int i = 0; i < WordBlocks; i++) begin
        word_o.blocks[i] <= decode(plain_q.blocks[i]);
        if (32'(plain_q.blocks[i].sync) == SyncControl) begin
          if (has_ordered_set(plain_q.blocks[i], 24'(LocalFault))) word_o.local_fault <= 1'b1;
          if (has_ordered_set(plain_q.blocks[i], 24'(RemoteFault))) word_o.remote_fault <= 1'b1;
        end
      end
    end
  end
endmodule
