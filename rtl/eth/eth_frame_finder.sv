// Follows the blocks, and marks in each word where a frame begins or ends.
//
// A bad block in a frame counts as data, so that the frame keeps its length. A frame that meets
// idle, another start or the loss of the link ends there, with a delimiter error. What begins and
// ends in one word is too short for a frame, and is a line error.
module eth_frame_finder
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic          up_i,
    input logic          step_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input decoded_word_t word_i,  // The faults are for the monitor
    /* verilator lint_on UNUSEDSIGNAL */

    output logic         step_o,
    output logic         is_markers_o,  // The step has no word
    output framed_word_t word_o
);
  typedef enum logic [2:0] {
    StateHunting,    // Perhaps in a frame whose start was not seen, so data is no further error
    StateBetween,    // Between frames
    StateStart,      // The block before was a start
    StateLateStart,  // It was a start in byte 4, so this one has the rest of the preamble
    StateInFrame
  } state_e;

  localparam logic [3:0][7:0] PreambleEnd = {8'(StartDelimiter), {3{8'(Preamble)}}};

  state_e state_q;
  logic bad_preamble_q;  // Of the start block before
  logic parity_error_q;  // It came with markers, and waits for a word

  always_ff @(posedge clk_i) begin
    step_o <= step_i;
    is_markers_o <= word_i.is_markers;
    if (step_i) parity_error_q <= word_i.is_markers && (parity_error_q || word_i.parity_error);

    if (step_i && !word_i.is_markers) begin
      framed_word_t word;
      state_e state;
      logic bad_preamble;
      logic up;
      word = '{data: {word_i.blocks[1].bytes, word_i.blocks[0].bytes}, default: '0};
      state = state_q;
      bad_preamble = bad_preamble_q;
      up = up_i && word_i.locked;
      if (up && (parity_error_q || word_i.parity_error)) begin
        word.line_errors = error_bit(ErrorDisparity);
      end

      for (int i = 0; i < WordBlocks; i++) begin
        block_type_e block_type;
        block_type = up ? word_i.blocks[i].block_type : BlockIdle;

        if (state == StateStart || state == StateLateStart) begin
          word.cuts_frame = word.ends;
          word.ends = 1'b0;
          word.begins = 1'b1;
          word.first_quad = {1'(i), state == StateLateStart};
          bad_preamble |= state == StateLateStart && word_i.blocks[i].bytes[3:0] != PreambleEnd;
          word.errors = bad_preamble ? error_bit(ErrorDelimiter) : '0;
          state = StateInFrame;
        end

        if (state != StateInFrame) begin
          if (block_type == BlockBad) word.line_errors |= error_bit(ErrorCode);
          if (block_type inside {BlockData, BlockTerminate} && state == StateBetween) begin
            word.line_errors |= error_bit(ErrorDelimiter);
          end
          state = block_type inside {BlockData, BlockBad} ? StateHunting : StateBetween;
        end else if (block_type == BlockBad) begin
          word.errors |= error_bit(ErrorCode);
        end else if (block_type != BlockData) begin
          if (block_type != BlockTerminate) word.errors |= error_bit(ErrorDelimiter);
          if (word.begins) word.line_errors |= error_bit(ErrorDelimiter);
          word.ends = !word.begins;
          word.begins = 1'b0;
          word.end_byte = {1'(i), up ? word_i.blocks[i].count : 3'd0};
          state = StateBetween;
        end

        if (block_type == BlockStart) state = StateStart;
        if (block_type == BlockLateStart) state = StateLateStart;
        bad_preamble = word_i.blocks[i].bad_preamble;
      end

      word_o <= word;
      state_q <= up ? state : StateHunting;
      bad_preamble_q <= bad_preamble;
      assert (rst_i || !(word.begins && word.ends));
    end

    if (rst_i) begin
      state_q <= StateHunting;
      {step_o, parity_error_q} <= '0;
    end
  end
endmodule
