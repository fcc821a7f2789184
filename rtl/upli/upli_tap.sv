// The front end for UALink. It watches one UPLI interface, and makes a packet of each valid beat
// and credit return. Direction 0 is from the originator to the completer.
//
// A beat takes the engine 3 cycles, or 7 with data, so a queue takes bursts. What finds the queue
// full is counted in a gap. The inputs are synchronous to clk_i.
module upli_tap
  import hw_pkg::*, engine_pkg::*, upli_spec_pkg::*, upli_pkg::*;
(
    input logic  clk_i,
    input logic  recording_i,
    input time_t now_ns_i,

    input  sample_t sample_i,
    output logic    hold_o,    // The queue is half full. A source that can wait loses nothing

    input  logic    [Directions-1:0] ready_i,
    output logic    [Directions-1:0] valid_o,
    output beat_t                    beat_o  [Directions],
    output layout_t                  layout_o[Directions],
    output logic    [Directions-1:0] busy_o
);
  localparam int unsigned QueueDepth = 512;

  // Two stages, as a time step takes from its pin to now_ns_i.
  sample_t pins_q, sample_q;
  logic [$clog2(2*Slots+1)-1:0] packets_q;

  always_ff @(posedge clk_i) begin
    pins_q <= sample_i;
    sample_q <= pins_q;
    packets_q <= $bits(packets_q)'($countones(
        {valid_slots(1'b0, pins_q.wires), valid_slots(1'b1, pins_q.wires)}));
  end

  logic [$clog2(QueueDepth):0] queued;
  logic [Directions-1:0] finished;
  logic head_valid, losing, push, pop;
  loss_t loss_q, loss;
  time_t loss_ns_q;
  queued_t head;

  // A gap lasts until the queue is half empty, or there would be one after every packet.
  assign hold_o = 32'(queued) >= QueueDepth / 2;
  assign losing = loss_q != '0 || 32'(queued) == QueueDepth;
  assign loss = '{others: '0, packets: loss_q.packets + $bits(loss.packets)'(packets_q)};
  assign push = losing ? !hold_o : packets_q != '0;
  assign pop = head_valid && finished == '1;

  always_ff @(posedge clk_i) begin
    assert (!recording_i || loss.packets >= loss_q.packets);
    loss_q <= recording_i && losing && hold_o ? loss : '0;
    if (loss_q == '0) loss_ns_q <= now_ns_i;
  end

  sync_fifo #(
      .Width($bits(queued_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (!recording_i),
      .push_i (push),
      .data_i ({losing ? loss_ns_q : now_ns_i, losing ? loss : loss_t'('0), sample_q}),
      .valid_o(head_valid),
      .data_o (head),
      .pop_i  (pop),
      .level_o(queued)
  );

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    upli_framer #(
        .Dir(1'(dir))
    ) u_framer (
        .clk_i,
        .rst_i       (!recording_i),
        .head_valid_i(head_valid),
        .head_i      (head),
        .finished_o  (finished[dir]),
        .pop_i       (pop),
        .ready_i     (ready_i[dir]),
        .valid_o     (valid_o[dir]),
        .beat_o      (beat_o[dir]),
        .layout_o    (layout_o[dir])
    );
    assign busy_o[dir] = queued != '0 || valid_o[dir];
  end
endmodule
