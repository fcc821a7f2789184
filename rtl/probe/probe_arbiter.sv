// Sends the channels' frames on, one after the other, in the order in which they started. Frames of
// one cycle go in the order of their channels.
//
// A packet goes on as its beats come, and all later frames wait for its end. So one that pauses is
// given up if the others' queues are filling, if the run is to stop, or after a second. A gap
// counts it, and what is left of it is skipped.
module probe_arbiter
  import hw_pkg::*, engine_pkg::*, probe_pkg::*;
#(
    parameter int unsigned Channels = 1,
    // One bit for each channel.
    parameter logic [Channels-1:0] Streams = '0
) (
    input logic  clk_i,
    input logic  rst_i,
    input time_t now_ns_i,
    input logic  stopping_i,
    input logic  crowded_i,

    input  logic   start_valid_i,
    input  start_t start_i,
    output logic   start_pop_o,

    /* verilator lint_off UNUSEDSIGNAL */
    input  channel_t [Channels-1:0] channels_i,  // Only what belongs to the engine's clock is used
    /* verilator lint_on UNUSEDSIGNAL */
    output logic     [Channels-1:0] pop_o,

    output logic                valid_o,
    output logic                is_gap_o,   // The beat's data is a loss_t
    output logic [Channels-1:0] channel_o,  // One-hot
    output time_t               time_ns_o,
    output channel_beat_t       beat_o,
    input  logic                ready_i,
    output logic                busy_o
);
  localparam int unsigned MostBeats = MaxPacketBytes / BeatBytes;
  // Pauses, in cycles. A stream of single bytes needs BeatBytes for each beat without pausing.
  localparam int unsigned PauseIfCrowded = 2 * BeatBytes;
  localparam int unsigned PauseAtStop = 1024;
  localparam int unsigned SecondBits = 30;  // A second is about 2 ** this ns

  typedef logic [Channels-1:0] channels_t;

  channels_t waiting_q;   // Those with a frame of the current start
  channels_t current;     // The lowest of them
  channels_t skipping_q;  // The rest of their frame is not wanted
  logic owes_gap_q;       // A gap comes before the next frame
  logic [$bits(start_i.frames)-1:0] lost_q;
  time_t time_ns_q;
  beat_index_t index_q;
  logic [$clog2(PauseAtStop):0] paused_cycles_q;
  logic is_old_q;

  channels_t has_beat;
  channel_beat_t beat;  // The current frame's next
  logic is_free;        // The output register
  logic pauses;
  logic gives_up;
  logic sends;
  logic ends;

  assign current = waiting_q & -waiting_q;
  assign is_free = !valid_o || ready_i;
  assign pauses = (current & Streams & ~has_beat & ~skipping_q) != '0;
  assign gives_up = pauses && ((stopping_i && 32'(paused_cycles_q) >= PauseAtStop) ||
                               ((crowded_i || is_old_q) && 32'(paused_cycles_q) >= PauseIfCrowded));
  assign sends = is_free && !owes_gap_q && ((current & has_beat) != '0 || gives_up);
  assign ends = sends && beat.ending != EndingNone;

  always_comb begin
    beat = '0;
    for (int i = 0; i < Channels; i++) begin
      if (current[i] || Channels == 1) beat |= channels_i[i].beat;
    end
    if (gives_up) begin
      beat = '{ending: EndingLost, default: '0};
    end else if (Streams != '0 && 32'(index_q) == MostBeats && beat.ending != EndingLost &&
                 (beat.ending == EndingNone || beat.count != '0)) begin
      beat = '{ending: EndingTooLong, default: '0};
    end
  end

  for (genvar i = 0; i < Channels; i++) begin : g_channel
    assign has_beat[i] = channels_i[i].valid && !skipping_q[i];
    assign pop_o[i] = channels_i[i].valid && (skipping_q[i] || (sends && current[i]));

    always_ff @(posedge clk_i) begin
      if (ends && current[i]) skipping_q[i] <= 1'b1;
      if (pop_o[i] && channels_i[i].beat.ending != EndingNone) skipping_q[i] <= 1'b0;
      if (rst_i || !Streams[i]) skipping_q[i] <= 1'b0;
    end
  end

  // A start waits until the engine's time has reached its own.
  assign start_pop_o = start_valid_i && !owes_gap_q &&
      signed'(stamp_t'(now_ns_i) - start_i.stamp) >= 0 &&
      (waiting_q == '0 || (ends && waiting_q == current && beat.ending != EndingLost));
  assign busy_o = waiting_q != '0 || owes_gap_q || valid_o;

  always_ff @(posedge clk_i) begin
    if (is_free) valid_o <= sends || owes_gap_q;
    if (is_free && (sends || owes_gap_q)) begin
      {is_gap_o, channel_o, time_ns_o, beat_o} <= {owes_gap_q, current, time_ns_q, beat};
      if (owes_gap_q) begin
        beat_o.ending <= EndingWhole;
        beat_o.data[$bits(loss_t)-1:0] <= loss_t'{packets: lost_q, others: '0};
      end
      owes_gap_q <= ends && beat.ending == EndingLost;
      lost_q <= 1;
    end

    if (sends) index_q <= ends ? '0 : index_q + 1'b1;
    if (ends) waiting_q <= waiting_q & ~current;
    if (start_pop_o) begin
      waiting_q <= start_i.is_gap ? '0 : channels_t'(start_i.frames);
      {owes_gap_q, lost_q} <= {start_i.is_gap, start_i.frames};
      // The engine's low bits may have wrapped since the stamp.
      time_ns_q <= {now_ns_i[63:32] - 32'(start_i.stamp[31] && !now_ns_i[31]), start_i.stamp};
    end

    if (!pauses || sends) paused_cycles_q <= '0;
    else if (32'(paused_cycles_q) < PauseAtStop) paused_cycles_q <= paused_cycles_q + 1'b1;
    is_old_q <= (stamp_t'(now_ns_i) - stamp_t'(time_ns_q)) >> SecondBits != '0;
    if (rst_i) {valid_o, waiting_q, owes_gap_q, index_q, paused_cycles_q} <= '0;
  end
endmodule
