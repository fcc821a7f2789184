// Regroups slots into beats that start with their event's first byte.
//
// In one cycle it completes a beat and keeps the rest of the word for the next, unless the rest
// completes another. So a busy link costs one cycle per beat, however packets fall across words.
module ib_gearbox
  import hw_pkg::*, engine_pkg::*, ib_pkg::*;
(
    input logic  clk_i,
    input logic  rst_i,
    input rate_e rate_i,

    input  logic    valid_i,
    input  framed_t word_i,
    output logic    pop_o,

    input  logic  ready_i,
    output logic  valid_o,
    output beat_t beat_o,
    output logic  busy_o
);
  each_symbol_t done_q, todo, closing, taken;
  beat_t partial_q;
  logic open_q;

  always_comb begin
    for (int i = 0; i < Symbols; i++) begin
      todo[i] = word_i.slots[i].valid && !done_q[i];
      closing[i] = todo[i] && (word_i.slots[i].last || word_i.slots[i].place == '1);
    end
  end
  // Up to and including the first slot that closes a beat; all, if none does.
  assign taken  = todo & (closing ^ (closing - 1'b1));
  assign pop_o  = valid_i && ready_i && (closing & ~taken) == '0;
  assign busy_o = open_q || valid_o;

  function automatic beat_t add(input beat_t so_far, input each_symbol_t chosen);
    beat_t beat;
    slot_t slot;
    beat = so_far;
    for (int i = 0; i < Symbols; i++) begin
      if (chosen[i]) begin
        slot = word_i.slots[i];
        if (slot.first) begin
          beat.first   = 1'b1;
          beat.time_ns = word_i.time_ns + time_t'(4'(i) * 4'(symbol_ns(rate_i)));
        end
        beat.last = slot.last;
        beat.discard = slot.discard;
        beat.kind = slot.kind;
        beat.errors |= slot.errors;
        beat.length = {beat.length[$high(beat.length):4], slot.place, 2'b0} + length_t'(slot.count);
        if (slot.valid && slot.count != '0) begin
          beat.data[32*slot.place+:32] = word_i.data[i];
          beat.codes[SlotBytes*slot.place+:SlotBytes] = word_i.codes[i];
        end
      end
    end
    return beat;
  endfunction

  // The empty beat that follows this one.
  function automatic beat_t successor(input beat_t beat);
    beat_t next;
    next = '0;
    if (!beat.last) begin
      next = beat;
      next.first = 1'b0;
      next.index++;
      next.data  = '0;
      next.codes = '0;
    end
    return next;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (rst_i) begin
      done_q <= '0;
      partial_q <= '0;
      open_q <= 1'b0;
    end else if (valid_i && ready_i) begin
      beat_t beat;
      beat = add(partial_q, taken);
      open_q <= !beat.last;
      if (closing != '0) begin
        valid_o <= 1'b1;
        beat_o  <= beat;
        beat = successor(beat);
        if (pop_o && todo != taken) begin
          beat = add(beat, todo & ~taken);
          open_q <= 1'b1;
        end
      end
      partial_q <= beat;
      done_q <= pop_o ? '0 : done_q | taken;
    end
  end
endmodule
