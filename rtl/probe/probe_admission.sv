// The part of a probe that runs on the bus's clock, apart from the channels. It keeps the time,
// decides which frames are queued, and tells the engine's side in which order they started.
//
// The bus never waits. If a frame finds no room, a gap opens, and all frames that start are only
// counted. It closes when every queue is below half again, or an overload would put a gap after
// each frame.
//
// The bus's time is the engine's too, so a frame's timestamp does not depend on the engine's clock.
// A time crosses only after all starts up to it have, and so the engine cannot overtake a frame.
module probe_admission
  import probe_pkg::*;
#(
    parameter int unsigned Channels = 1,
    parameter int unsigned PeriodPs = 10000,  // Of bus_clk_i
    parameter int unsigned Depth = 512
) (
    input logic bus_clk_i,
    input logic in_reset_i,  // The bus's own reset
    input logic clk_i,
    input logic rst_i,
    input logic recording_i,

    /* verilator lint_off UNUSEDSIGNAL */
    input  channel_t [Channels-1:0] channels_i,  // Only what belongs to the bus's clock is used
    /* verilator lint_on UNUSEDSIGNAL */
    output channel_ctrl_t           ctrl_o,

    // In the engine's clock domain.
    output logic   valid_o,
    output start_t start_o,
    input  logic   pop_i,
    output logic   busy_o,
    output logic   crowded_o,  // Frames will soon be lost
    output stamp_t step_ns_o   // How far the bus's time has moved on
);
  localparam int unsigned TimeDepth = 8;
  // The engine's side sees the bus's side in reset three cycles after the end of a run.
  localparam int unsigned SettleCycles = 4;

  // Resets.

  logic rst_q;
  logic stopped_q;
  logic bus_rst;
  logic idle;
  logic synced_idle;
  logic [SettleCycles-1:0] was_stopped_q;
  logic engine_idle_q;

  reset_sync u_bus_rst (.clk_i(bus_clk_i), .rst_i(rst_q), .rst_o(bus_rst));
  reset_sync u_idle (.clk_i(bus_clk_i), .rst_i(stopped_q), .rst_o(idle));
  cdc_sync u_synced_idle (.clk_i, .d_i(idle), .q_o(synced_idle));

  always_ff @(posedge clk_i) begin
    rst_q <= rst_i;
    was_stopped_q <= {was_stopped_q[SettleCycles-2:0], !recording_i};
    stopped_q <= !recording_i;
    engine_idle_q <= !recording_i || was_stopped_q != '0 || synced_idle;
  end

  // Time.

  stamp_t now_q;
  logic [9:0] picoseconds_q;

  always_ff @(posedge bus_clk_i) begin
    logic carries;
    carries = PeriodPs % 1000 != 0 && 32'(picoseconds_q) >= 1000 - PeriodPs % 1000;
    picoseconds_q <= picoseconds_q + 10'(PeriodPs % 1000) - (carries ? 10'd1000 : '0);
    now_q <= now_q + stamp_t'(PeriodPs / 1000) + stamp_t'(carries);
    if (idle) {now_q, picoseconds_q} <= '0;
  end

  // Admission.

  logic [Channels-1:0] starts;
  logic [Channels-1:0] has_room;
  logic [Channels:0] half_full;  // The queue of starts comes last
  logic [Channels:0] crowded;
  logic start_has_room;
  logic [$clog2(Depth):0] level;
  logic admits;
  logic [1:0] in_reset_q;  // Bit 0 is as late as the channels' starts
  logic resets;            // The bus's reset begins
  logic in_gap_q;
  logic drained_q;  // The gap may close
  logic crowded_q;
  start_t gap_q;
  logic push_q;
  start_t pushed_q;

  for (genvar i = 0; i < Channels; i++) begin : g_channel
    assign starts[i] = channels_i[i].starts;
    assign has_room[i] = channels_i[i].has_room;
    assign half_full[i] = channels_i[i].half_full;
    assign crowded[i] = channels_i[i].crowded;
  end

  assign {start_has_room, half_full[Channels], crowded[Channels]} = fullness(32'(level), Depth);
  assign admits = !in_gap_q && start_has_room && (starts & ~has_room) == '0;
  assign resets = in_reset_q == 2'b01;
  assign ctrl_o = '{bus_rst: bus_rst, idle: idle, admits: admits, engine_idle: engine_idle_q};

  always_ff @(posedge bus_clk_i) begin
    start_t gap;
    gap = in_gap_q ? gap_q : '{stamp: now_q, is_gap: 1'b1, frames: '0};
    gap.frames += $bits(gap.frames)'($countones(starts));
    gap_q <= gap;
    // A long gap is reported in parts, before its count can wrap.
    drained_q <= half_full == '0 || (gap_q.frames[$high(gap_q.frames)] && start_has_room);
    crowded_q <= crowded != '0;

    in_reset_q <= {in_reset_q[0], in_reset_i};
    push_q <= in_gap_q ? drained_q : admits && (starts != '0 || resets);
    pushed_q <= gap;
    if (!in_gap_q) {pushed_q.is_gap, pushed_q.frames} <= {resets, $bits(gap.frames)'(starts)};
    in_gap_q <= in_gap_q ? !drained_q : !admits && (starts != '0 || resets);
    if (!in_gap_q) drained_q <= 1'b0;
    if (idle) {push_q, in_gap_q, crowded_q} <= '0;
  end

  cdc_sync u_crowded (.clk_i, .d_i(crowded_q), .q_o(crowded_o));

  async_fifo #(
      .Width($bits(start_t)),
      .Depth(Depth)
  ) u_starts (
      .write_clk_i(bus_clk_i),
      .write_rst_i(idle),
      .push_i     (push_q),
      .data_i     (pushed_q),
      .level_o    (level),
      .read_clk_i (clk_i),
      .read_rst_i (engine_idle_q),
      .valid_o,
      .data_o     (start_o),
      .pop_i,
      .busy_o
  );

  // The time crosses as often as it can. During a gap it stays at the gap's start.

  logic [$clog2(TimeDepth):0] time_level;
  logic has_time;
  stamp_t crossed;
  stamp_t last_crossed_q;
  logic unused_busy;

  async_fifo #(
      .Width($bits(stamp_t)),
      .Depth(TimeDepth)
  ) u_times (
      .write_clk_i(bus_clk_i),
      .write_rst_i(idle),
      .push_i     (32'(time_level) < TimeDepth - 2),
      .data_i     (pushed_q.stamp),
      .level_o    (time_level),
      .read_clk_i (clk_i),
      .read_rst_i (engine_idle_q),
      .valid_o    (has_time),
      .data_o     (crossed),
      .pop_i      (has_time),
      .busy_o     (unused_busy)
  );

  always_ff @(posedge clk_i) begin
    step_ns_o <= has_time ? crossed - last_crossed_q : '0;
    if (has_time) last_crossed_q <= crossed;
    if (engine_idle_q) {step_ns_o, last_crossed_q} <= '0;
  end
endmodule
