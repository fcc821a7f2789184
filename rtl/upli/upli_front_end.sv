// The front end for UALink. It watches one UPLI interface, and makes a packet (a "frame") of each
// valid UPLI beat and each credit return. Direction 0 is from the originator to the completer.
//
//   Stage      Holds
//   pins_q     The inputs of one cycle
//   sample_q   The same a cycle later, when a time step that came with them has reached ctrl_i.now
//   u_queue    The samples in which something is valid, each with its time
//   u_framer   For each direction, the frames of the oldest sample, one beat a cycle
//
// A frame takes the wide engine 1 cycle, or 2 with data, and the narrow one 3 or 7. One sample can
// have several. The queue absorbs such bursts. When it is full, frames are counted instead, and a
// gap event reports them.
module upli_front_end
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*, upli_spec_pkg::*, upli_pkg::*;
(
    // These are synchronous to clk_i.
    input  wires_t      upli_wires_i,
    input  signals_t    upli_known_i,    // The signals that are connected, and neither X nor Z
    input  signals_t    upli_unknown_i,  // The signals that a simulation shows as X or Z
    input  logic [47:0] upli_cycle_i,    // The number of the cycle, which goes into each frame
    output logic        upli_hold_o,     // A source that pauses while this is high loses nothing

    input  logic            clk_i,
    // There are no lanes to set, and everything is reset between runs.
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  localparam int unsigned QueueDepth = 512;

  assign protocol_o = ProtocolUalink;

  sample_t pins_q;
  sample_t sample_q;
  logic [$clog2(Directions*$bits(slots_t)+1)-1:0] frames_q;  // How many sample_q has

  always_ff @(posedge clk_i) begin
    pins_q <= '{cycle: upli_cycle_i, wires: upli_wires_i, known: upli_known_i,
                unknown: upli_unknown_i};
    sample_q <= pins_q;
    frames_q <= $bits(frames_q)'($countones(
        {valid_slots(1'b0, pins_q.wires), valid_slots(1'b1, pins_q.wires)}));
  end

  // A gap opens when the queue is full, and closes only when it is below half again. Otherwise an
  // overload would put a gap after every frame.
  logic [$clog2(QueueDepth):0] level;
  logic half_full;
  logic in_gap;
  loss_t loss_d;  // The frames that the open gap has lost, with those of sample_q
  loss_t loss_q;
  time_t gap_start_ns_q;

  assign half_full = 32'(level) >= QueueDepth / 2;
  assign in_gap = loss_q != '0 || 32'(level) == QueueDepth;
  assign loss_d = '{others: '0, packets: loss_q.packets + $bits(loss_q.packets)'(frames_q)};
  assign upli_hold_o = half_full;

  always_ff @(posedge clk_i) begin
    loss_q <= ctrl_i.recording && in_gap && half_full ? loss_d : '0;
    if (loss_q == '0) gap_start_ns_q <= ctrl_i.now.ns;
  end

  logic push;
  logic pop;
  logic head_valid;
  queued_t head;
  logic [Directions-1:0] head_sent;

  assign push = in_gap ? !half_full : frames_q != '0;
  assign pop  = head_valid && head_sent == '1;

  sync_fifo #(
      .Width($bits(queued_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (!ctrl_i.recording),
      .push_i (push),
      .data_i ({in_gap ? gap_start_ns_q : ctrl_i.now.ns, in_gap ? loss_d : loss_t'('0), sample_q}),
      .valid_o(head_valid),
      .data_o (head),
      .pop_i  (pop),
      .level_o(level)
  );

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic valid;

    upli_framer #(
        .Dir(1'(dir))
    ) u_framer (
        .clk_i,
        .rst_i       (!ctrl_i.recording),
        .head_valid_i(head_valid),
        .head_i      (head),
        .head_sent_o (head_sent[dir]),
        .head_pop_i  (pop),
        .ready_i     (ctrl_i.ready[dir]),
        .valid_o     (valid),
        .beat_o      (streams_o[dir].beat),
        .layout_o    (streams_o[dir].layout)
    );
    assign streams_o[dir].valid = valid;
    assign streams_o[dir].busy = level != '0 || valid;
    assign streams_o[dir].link_state = '0;
  end

  always_ff @(posedge clk_i) begin
    if (ctrl_i.recording) begin
      // The count of lost frames does not wrap.
      assert (loss_d.packets >= loss_q.packets);
      // A gap that is queued has lost something, or the framers would take it for a sample.
      assert (!(push && in_gap) || loss_d != '0);
    end
  end
endmodule
