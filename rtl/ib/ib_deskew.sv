// Delays early lanes until marks line up, and decides the link's width.
//
// Only a mark that comes well after the one before is used: among skip sets sent back to back,
// nothing shows which belong together. A link that is up changes its delays only when two
// measurements in a row agree.
module ib_deskew
  import ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input lane_word_t   word_i  [Lanes],
    input each_symbol_t marks_i [Lanes],
    input each_lane_t   signal_i,
    input each_lane_t   locked_i,
    input each_lane_t   fresh_i,

    output lane_word_t word_o[Lanes],
    output logic       shifted_o,   // The delays changed, so word_o does not follow the last
    output logic       up_o,
    output logic       wide_o,
    output logic       solo_last_o  // The one lane of a 1X link is lane 3, not lane 0
);
  localparam int unsigned MaxDelay = 7;
  localparam int unsigned Isolation = TrainingSymbols - 1;
  localparam int unsigned Old = 31;
  typedef logic [4:0] age_t;
  typedef logic [Lanes-1:0][2:0] delays_t;

  // Symbols since each lane's last mark, and since its last usable one.
  age_t [Lanes-1:0] quiet_q, age_q;
  delays_t delays_q;
  each_lane_t marked_q;

  function automatic age_t older(input age_t age);
    return 32'(age) >= Old - Symbols ? age_t'(Old) : age + age_t'(Symbols);
  endfunction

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
    lane_word_t oldest_q, older_q, word_q, newer_q, newest_q;

    always_ff @(posedge clk_i) begin
      if (step_i) begin
        age_t quiet, age;
        logic marked;
        quiet = fresh_i[lane] ? age_t'(Old) : older(quiet_q[lane]);
        age = locked_i[lane] && !fresh_i[lane] ? older(age_q[lane]) : age_t'(Old);
        marked = 1'b0;
        if (marks_i[lane] != '0) begin
          for (int i = 0; i < Symbols; i++) begin
            if (marks_i[lane][i]) begin
              if (32'(quiet) >= Isolation + Symbols - 1 - i) begin
                age = age_t'(Symbols - 1 - i);
                marked = 1'b1;
              end
              quiet = age_t'(Symbols - 1 - i);
            end
          end
        end
        quiet_q[lane] <= quiet;
        age_q[lane] <= age;
        marked_q[lane] <= marked;

        word_o[lane] <= delayed(delays_q[lane][2] ? oldest_q : older_q,
                                delays_q[lane][2] ? older_q : word_q, delays_q[lane][1:0]);
        oldest_q <= older_q;
        older_q <= word_q;
        word_q <= newer_q;
        newer_q <= newest_q;
        newest_q <= word_i[lane];
      end
    end
  end

  typedef enum logic [1:0] {
    Down,
    Alone,  // One lane has shown a mark, and the others noise
    Narrow,
    Wide
  } state_e;

  // The delays that the latest marks ask for, and how the lanes were then.
  typedef struct packed {
    each_lane_t signal;
    each_lane_t locked;
    each_lane_t fresh;
  } lanes_t;

  lanes_t aged_lanes_q, lanes_q;
  delays_t measured_q;
  logic any_marked_q, close_q;

  state_e state_q;
  delays_t candidate_q, applied_q;
  logic [1:0] lingering_q;
  logic solo;

  assign solo = lanes_q.locked == 4'b0001 || lanes_q.locked == 4'b1000;

  task automatic measure();
    age_t youngest;
    delays_t delays;
    logic close;
    /* verilator lint_off UNUSEDSIGNAL */
    each_symbol_t ages;  // A mark that was just seen is less than a word old
    /* verilator lint_on UNUSEDSIGNAL */
    ages = '0;
    for (int lane = 0; lane < Lanes; lane++) ages |= Symbols'(marked_q[lane]) << age_q[lane][1:0];
    youngest = ages[0] ? 0 : ages[1] ? 1 : ages[2] ? 2 : 3;
    close = 1'b1;
    for (int lane = 0; lane < Lanes; lane++) begin
      close &= age_q[lane] - youngest <= age_t'(MaxDelay);
      delays[lane] = 3'(age_q[lane] - youngest);
    end
    measured_q <= delays;
    close_q <= close;
  endtask

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic holds;
      holds = lanes_q.fresh == '0 && (state_q == Wide ? lanes_q.locked == '1 : solo);
      if (!holds) state_q <= Down;
      if (any_marked_q && lanes_q.locked == '1) begin
        if (close_q) begin
          candidate_q <= measured_q;
          if (!holds || state_q != Wide || measured_q == candidate_q) delays_q <= measured_q;
          state_q <= Wide;
          wide_o  <= 1'b1;
        end
      end else if (any_marked_q && solo) begin
        if (lanes_q.signal == lanes_q.locked || (holds && state_q != Down)) begin
          state_q <= Narrow;
          delays_q <= '0;
          wide_o <= 1'b0;
          solo_last_o <= lanes_q.locked[Lanes-1];
        end else begin
          state_q <= Alone;
        end
      end

      // Delayed lanes still hold good symbols when the link goes down.
      up_o <= state_q inside {Narrow, Wide} || lingering_q != '0;
      if (state_q == Wide) lingering_q <= '1;
      else if (lingering_q != '0) lingering_q <= lingering_q - 1'b1;
      if (state_q == Narrow) lingering_q <= 2'd1;

      shifted_o <= delays_q != applied_q;
      applied_q <= delays_q;
      any_marked_q <= marked_q != '0;
      if (marked_q != '0) measure();
      lanes_q <= aged_lanes_q;
      aged_lanes_q <= '{signal: signal_i, locked: locked_i, fresh: fresh_i};
    end
    if (rst_i) begin
      state_q <= Down;
      lingering_q <= '0;
      up_o <= 1'b0;
      wide_o <= 1'b0;
      solo_last_o <= 1'b0;
    end
  end
endmodule
