// Decides whether one lane is locked, and learns its polarity and number from training sequences.
//
// A marker is the comma that starts a skip set or a training sequence (TS1 or TS2). The lane locks
// on a marker, and its symbols count as present from there on. It loses lock when the signal goes,
// when the aligner moves, or when there are too many errors: a counter goes up for each word with
// a bad code, and down for each good word. At 31 the lane loses lock.
//
//   Stage 1   next_q           Holds a word until the next arrives, since a set may span both.
//   Stage 2   word_q, sets_q   Have the word, and the ordered sets that start in it.
//   Stage 3   the outputs      Have the word at the right polarity, and the lock.
module ib_lane_monitor
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,  // Clock enable: a word of four symbol times arrives

    input lane_word_t word_i,
    input logic       moved_i,            // The aligner changed its offset at word_i
    input logic       bad_word_i,         // The decoder found an error in an earlier word
    input logic       force_polarity_i,   // Use forced_inverted_i, whatever training shows
    input logic       forced_inverted_i,

    output lane_word_t   word_o,
    output symbol_mask_t markers_o,
    output logic         signal_o,       // Some of word_o had a signal
    output logic         locked_o,       // At the end of word_o
    output logic         just_locked_o,  // The lock began in word_o
    output logic         inverted_o,     // The lane's two wires are swapped
    output logic         says_first_o,   // A training sequence in word_o has lane 0's number
    output logic         says_last_o     // It has lane 3's number
);
  // What the ordered sets that start in a word show.
  typedef struct packed {
    symbol_mask_t markers;
    logic upright;  // A training sequence at normal polarity
    logic inverted;  // A training sequence with every bit inverted
    logic says_first;
    logic says_last;
  } sets_t;

  // For the codes that this is used on, the other disparity is the inverse. So it finds them at
  // both disparities, and at both polarities.
  function automatic logic is_code(input code_t code, input code_t wanted);
    return code == wanted || code == ~wanted;
  endfunction

  // A training sequence is COM, the lane's number, and then one identifier again and again. An
  // identifier has the same code at both disparities, so its inverse shows an inverted lane.
  function automatic sets_t find_sets(input code_t [2*Symbols-1:0] codes);
    sets_t result;
    logic repeats, upright, inverted;
    result = '0;
    for (int i = 0; i < Symbols; i++) begin
      if (is_code(codes[i], ComCode)) begin
        repeats = codes[i+2] == codes[i+3] && codes[i+2] == codes[i+4];
        upright = repeats && (codes[i+2] == Ts1IdCode || codes[i+2] == Ts2IdCode);
        inverted = repeats && (codes[i+2] == ~Ts1IdCode || codes[i+2] == ~Ts2IdCode);
        result.markers[i] = upright || inverted || is_code(codes[i+1], SkpCode);
        result.upright |= upright;
        result.inverted |= inverted;
        result.says_first |= (upright || inverted) && is_code(codes[i+1], FirstLaneNumberCode);
        result.says_last |= (upright || inverted) && is_code(codes[i+1], LastLaneNumberCode);
      end
    end
    return result;
  endfunction

  lane_word_t next_q;
  logic next_moved_q;
  lane_word_t word_q;
  logic moved_q;
  sets_t sets_q;
  logic trained_inverted_q;  // The latest training sequence was inverted
  logic [4:0] error_count_q;

  assign inverted_o = force_polarity_i ? forced_inverted_i : trained_inverted_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      sets_t sets;
      symbol_mask_t present;
      logic keeps_lock;  // The lock of the word before still holds
      logic locked, trained_inverted, invert;

      sets = sets_q;
      sets.markers &= word_q.present;
      keeps_lock = locked_o && !moved_q && error_count_q != '1;
      locked = keeps_lock;
      present = {Symbols{locked}};
      if (!locked || word_q.present != '1) begin
        for (int i = 0; i < Symbols; i++) begin
          locked = (locked || sets.markers[i]) && word_q.present[i];
          present[i] = locked;
        end
      end
      // Only a marker gives lock, and only a symbol with a signal is passed on.
      assert (!locked || keeps_lock || sets.markers != '0);
      assert ((present & ~word_q.present) == '0);

      // The polarity is forgotten when a signal comes back, since that may be another cable.
      trained_inverted = sets.inverted ||
          (trained_inverted_q && !sets.upright && (signal_o || word_q.present == '0));

      invert = force_polarity_i ? forced_inverted_i : trained_inverted;
      word_o.codes <= invert ? ~word_q.codes : word_q.codes;
      word_o.present <= present;
      markers_o <= sets.markers;
      signal_o <= word_q.present != '0;
      locked_o <= locked;
      just_locked_o <= locked && !(keeps_lock && present == '1);
      says_first_o <= sets.says_first;
      says_last_o <= sets.says_last;
      trained_inverted_q <= trained_inverted;
      if (!keeps_lock) begin
        error_count_q <= '0;
      end else if (bad_word_i || error_count_q != '0) begin
        error_count_q <= error_count_q + (bad_word_i ? 5'd1 : -5'd1);
      end

      sets_q <= find_sets({word_i.codes, next_q.codes});
      word_q <= next_q;
      next_q <= word_i;
      moved_q <= next_moved_q;
      next_moved_q <= moved_i;
    end
    if (rst_i) begin
      locked_o <= 1'b0;
      says_first_o <= 1'b0;
      says_last_o <= 1'b0;
      {next_q, word_q, sets_q} <= '0;
      trained_inverted_q <= 1'b0;
    end
  end
endmodule
