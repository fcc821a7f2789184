// Counts the events that the engine has no room for, since the link cannot wait.
//
// The first beat that finds no room, or asks for it, discards its event. Further events are only
// counted, until there is room for a gap event with the counts. That has the time at which the loss
// began, so that a stop in the meantime cannot overtake it.
module eth_loss_gate
  import hw_pkg::*, engine_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic        valid_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input frame_beat_t beat_i,  // The layout has what only the matcher needs
    /* verilator lint_on UNUSEDSIGNAL */
    input layout_t     layout_i,

    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o,
    output logic    busy_o
);
  logic in_event_q;  // An event's first beat has passed, and its last has not
  logic losing_q;
  loss_t loss_q;  // The counts so far
  logic passes;

  assign passes = ready_i && !beat_i.discard;
  assign busy_o = in_event_q || losing_q || valid_o;

  function automatic loss_t with_event(input loss_t loss);
    loss_t result;
    result = loss;
    if (is_packet(beat_i.kind)) result.packets = loss.packets + 1'b1;
    else if (loss.others != '1) result.others = loss.others + 1'b1;
    return result;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (losing_q) begin
      loss_t loss;
      loss = valid_i && beat_i.first ? with_event(loss_q) : loss_q;
      loss_q <= loss;
      {valid_o, losing_q} <= {ready_i, !ready_i};
      {beat_o.first, beat_o.last, beat_o.discard} <= 3'b110;
      {beat_o.index, beat_o.errors} <= '0;
      beat_o.kind <= KindGap;
      beat_o.data[$bits(loss)-1:0] <= loss;
    end else if (valid_i && (beat_i.first || in_event_q)) begin
      beat_o <= '{first: beat_i.first, last: beat_i.last || !passes, discard: !passes,
                  index: beat_i.index, length: beat_i.length, kind: beat_i.kind,
                  errors: beat_i.errors, time_ns: beat_i.time_ns, data: beat_i.data, default: '0};
      layout_o <= layout_i;
      layout_o.preview <= layout_i.preview && passes;
      valid_o <= passes || in_event_q;
      in_event_q <= passes && !beat_i.last;
      losing_q <= !passes;
      loss_q <= with_event('0);
    end
    layout_o.padded <= 1'b1;
    {beat_o.reversed, beat_o.carried, beat_o.sideband} <= '0;
    if (rst_i) {valid_o, in_event_q, losing_q} <= '0;

    assert (rst_i || !(valid_i && beat_i.first && in_event_q));  // Events do not overlap
  end
endmodule
