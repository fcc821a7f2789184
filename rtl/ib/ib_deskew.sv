// Removes the skew between the lanes, and decides whether the link is 4X, 1X or down.
//
// A marker is the comma that starts an ordered set (SKP, TS1 or TS2). The sender puts it on all
// lanes at once. Each lane counts the symbols since its marker, which is the marker's age. When the
// last lane's marker arrives, the differences in age are the delays that line the lanes up. They
// may be up to MaxDelay symbols; a measurement with more is ignored.
//
// A marker counts only if it comes MinMarkerSpacing symbols or more after the one before. Among
// ordered sets that follow more closely, nothing shows which markers belong together. A link that
// is up changes its delays only when two measurements in a row agree.
//
// The pipeline moves in each cycle with step_i, in which a word of four symbols arrives:
//
//   Stage 1   age_q               The age of each lane's marker
//   Stage 2   measured_q          The delays that those ages ask for
//   Stage 3   state_q, delays_q   The link's width, and the delays in use
//   Stage 4   word_o, up_o        The delayed lanes
//
// The words pass four stages too, besides their lane's delay. So new delays apply from the word in
// which the last marker came, and that marker's ordered set is already lined up.
module ib_deskew
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input lane_word_t   word_i   [Lanes],
    input symbol_mask_t markers_i[Lanes],  // The symbols of word_i that are markers
    input lane_mask_t   signal_i,          // The lane has a signal, which may be noise
    input lane_mask_t   locked_i,          // It has shown a marker, and few errors since
    input lane_mask_t   just_locked_i,     // Its lock began in this word

    output lane_word_t word_o[Lanes],
    output logic       shifted_o,      // The delays changed, so symbols were skipped or repeated
    output logic       up_o,
    output logic       wide_o,         // The link is 4X, not 1X
    output logic       on_last_lane_o  // The one lane of a 1X link is lane 3, not lane 0
);
  localparam int unsigned MaxDelay = 7;
  // This is more than twice MaxDelay, and training sequences that are back to back still count.
  localparam int unsigned MinMarkerSpacing = TrainingSymbols - 1;
  localparam int unsigned MaxAge = 31;  // Ages stop here. It also stands for "no marker so far"
  typedef logic [4:0] age_t;  // In symbols, at the end of a word
  typedef logic [Lanes-1:0][2:0] delays_t;

  age_t [Lanes-1:0] age_q;  // The age of the latest marker that counts
  age_t [Lanes-1:0] any_age_q;  // The age of the latest marker, whether it counts or not
  lane_mask_t marked_q;  // The word had a marker that counts
  delays_t delays_q;

  function automatic age_t one_word_older(input age_t age);
    return 32'(age) >= MaxAge - Symbols ? age_t'(MaxAge) : age + age_t'(Symbols);
  endfunction

  // `word`, delayed by up to three symbols, which come from the end of the word before it.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic lane_word_t delayed(input lane_word_t earlier, word,
                                         input logic [1:0] symbols);
    lane_word_t [Symbols-1:0] each;
    for (int i = 0; i < Symbols; i++) begin
      each[i].codes   = $bits(word.codes)'({word.codes, earlier.codes} >> 10 * (Symbols - i));
      each[i].present = Symbols'({word.present, earlier.present} >> Symbols - i);
    end
    return each[symbols];
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    lane_word_t word1_q, word2_q, word3_q, word4_q, word5_q;  // word_i, 1 to 5 words ago

    always_ff @(posedge clk_i) begin
      if (step_i) begin
        age_t any_age, age;
        logic marked;
        any_age = just_locked_i[lane] ? age_t'(MaxAge) : one_word_older(any_age_q[lane]);
        age = locked_i[lane] && !just_locked_i[lane] ?
            one_word_older(age_q[lane]) : age_t'(MaxAge);
        marked = 1'b0;
        if (markers_i[lane] != '0) begin
          for (int i = 0; i < Symbols; i++) begin
            if (markers_i[lane][i]) begin
              if (32'(any_age) >= MinMarkerSpacing + Symbols - 1 - i) begin
                age = age_t'(Symbols - 1 - i);
                marked = 1'b1;
              end
              any_age = age_t'(Symbols - 1 - i);
            end
          end
        end
        any_age_q[lane] <= any_age;
        age_q[lane] <= age;
        marked_q[lane] <= marked;

        word_o[lane] <= delayed(delays_q[lane][2] ? word5_q : word4_q,
                                delays_q[lane][2] ? word4_q : word3_q, delays_q[lane][1:0]);
        word5_q <= word4_q;
        word4_q <= word3_q;
        word3_q <= word2_q;
        word2_q <= word1_q;
        word1_q <= word_i[lane];
      end
    end
  end

  typedef enum logic [1:0] {
    Down,
    Checking1x,  // Only lane 0 or lane 3 is locked, but others have a signal and may lock too
    Up1x,        // That lane is alone: the others have no signal, or no lock by its second marker
    Up4x         // All lanes are locked and lined up
  } state_e;

  typedef struct packed {
    lane_mask_t signal;
    lane_mask_t locked;
    lane_mask_t just_locked;
  } lanes_t;

  lanes_t lanes1_q;  // The lanes' inputs, delayed to match age_q
  lanes_t lanes_q;  // The same, delayed to match measured_q
  logic any_marked_q;  // measured_q is new
  delays_t measured_q;
  logic in_range_q;  // Every lane had a marker at most MaxDelay symbols before the last
  logic one_outer_lane;  // Only lane 0 or only lane 3 is locked

  state_e state_q;
  delays_t candidate_q;  // The measurement before this one
  delays_t applied_q;  // The delays that word_o was made with
  logic [1:0] drain_steps_q;  // For how many words up_o stays high after the link goes down

  assign one_outer_lane = lanes_q.locked == 4'b0001 || lanes_q.locked == 4'b1000;

  // The lane whose marker is the youngest is the latest, and needs no delay.
  task automatic measure();
    age_t youngest;
    delays_t delays;
    logic in_range;
    /* verilator lint_off UNUSEDSIGNAL */
    symbol_mask_t ages;  // One-hot for each new marker, which is less than a word old
    /* verilator lint_on UNUSEDSIGNAL */
    ages = '0;
    for (int lane = 0; lane < Lanes; lane++) ages |= Symbols'(marked_q[lane]) << age_q[lane][1:0];
    youngest = ages[0] ? 0 : ages[1] ? 1 : ages[2] ? 2 : 3;
    in_range = 1'b1;
    for (int lane = 0; lane < Lanes; lane++) begin
      in_range &= age_q[lane] - youngest <= age_t'(MaxDelay);
      delays[lane] = 3'(age_q[lane] - youngest);
    end
    measured_q <= delays;
    in_range_q <= in_range;
  endtask

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic lock_holds;  // The lanes that the link uses have stayed locked
      assert (rst_i || state_q != Up4x || wide_o);
      assert (rst_i || state_q != Up1x || (!wide_o && delays_q == '0));

      lock_holds = lanes_q.just_locked == '0 &&
          (state_q == Up4x ? lanes_q.locked == '1 : one_outer_lane);
      if (!lock_holds) state_q <= Down;
      if (any_marked_q && lanes_q.locked == '1) begin
        if (in_range_q) begin
          candidate_q <= measured_q;
          if (!lock_holds || state_q != Up4x || measured_q == candidate_q) delays_q <= measured_q;
          state_q <= Up4x;
          wide_o  <= 1'b1;
        end
      end else if (any_marked_q && one_outer_lane) begin
        if (lanes_q.signal == lanes_q.locked || (lock_holds && state_q != Down)) begin
          state_q <= Up1x;
          delays_q <= '0;
          wide_o <= 1'b0;
          on_last_lane_o <= lanes_q.locked[Lanes-1];
        end else begin
          state_q <= Checking1x;
        end
      end

      // When the link goes down, the words on their way to word_o are still good. A 4X link's
      // delayed lanes hold up to two words more than a 1X link's lane.
      up_o <= state_q inside {Up1x, Up4x} || drain_steps_q != '0;
      if (state_q == Up4x) drain_steps_q <= '1;
      else if (drain_steps_q != '0) drain_steps_q <= drain_steps_q - 1'b1;
      if (state_q == Up1x) drain_steps_q <= 2'd1;

      shifted_o <= delays_q != applied_q;
      applied_q <= delays_q;
      any_marked_q <= marked_q != '0;
      if (marked_q != '0) measure();
      lanes_q <= lanes1_q;
      lanes1_q <= '{signal: signal_i, locked: locked_i, just_locked: just_locked_i};
    end
    if (rst_i) begin
      state_q <= Down;
      drain_steps_q <= '0;
      up_o <= 1'b0;
      wide_o <= 1'b0;
      on_last_lane_o <= 1'b0;
    end
  end
endmodule
