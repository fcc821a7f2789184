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
    input  queued_t word_i,
    output logic    pop_o,

    input  logic  ready_i,
    output logic  valid_o,
    output beat_t beat_o,   // With codes, but no data
    output logic  busy_o
);
  localparam int unsigned Places = GranuleBytes / SlotBytes;
  typedef logic [1:0] slot_number_t;

  each_symbol_t done_q, todo, closing, taken, rest;
  slot_number_t closer;
  logic last_beat_q;

  function automatic slot_number_t lowest(input logic [Symbols-2:0] slots);
    return slots[0] ? 2'd0 : slots[1] ? 2'd1 : slots[2] ? 2'd2 : 2'd3;
  endfunction

  // `taken` goes up to and including the first slot that closes a beat, or is none.
  always_comb begin
    for (int i = 0; i < Symbols; i++) todo[i] = word_i.word.slots[i].valid && !done_q[i];
    closing = word_i.closing & ~done_q;
    closer = lowest(closing[Symbols-2:0]);
    taken = todo & (closing[0] ? 4'b0001 : closing[1] ? 4'b0011 : closing[2] ? 4'b0111 :
        {Symbols{closing[3]}});
    rest = todo & ~taken;
  end
  assign pop_o = valid_i && ready_i && (word_i.one_beat || last_beat_q);

  // One stage plans from the slots, and the next moves the codes.
  typedef struct packed {
    logic [Places-1:0] empty;  // In the beat that closes
    logic [Places-1:0] fresh;  // It comes from this word
    slot_number_t [Places-1:0] from;
    logic [Places-2:0] kept;  // For the next beat
    slot_number_t [Places-2:0] kept_from;
    logic starts_here;  // The beat's event began in this word, in first_slot
    slot_number_t first_slot;
    logic opens;  // So did what is open afterwards, in opening_slot
    slot_number_t opening_slot;
    logic first;
    logic [9:0] index;
    slot_t closer;  // With the errors of the whole event so far
  } plan_t;

  logic planned_q, closes_q;
  /* verilator lint_off UNUSEDSIGNAL */
  plan_t   plan_q;  // Of the slots, only some fields are still needed
  framed_t word_q;
  /* verilator lint_on UNUSEDSIGNAL */

  // The event that is open, and the part of its next beat that has come.
  logic open_q, first_q;
  logic [9:0] index_q;
  errors_t errors_q;
  time_t word_ns_q;
  slot_number_t first_slot_q;
  content_t [Places-2:0] codes_q;

  assign busy_o = open_q || closes_q || valid_o;

  always_ff @(posedge clk_i) begin
    valid_o <= closes_q && !rst_i;
    if (closes_q) begin
      logic [3:0] offset_ns;
      offset_ns = 4'(plan_q.starts_here ? 4'(plan_q.first_slot) : 4'(first_slot_q)) *
          4'(symbol_ns(rate_i));
      beat_o.data <= '0;
      beat_o.first <= plan_q.first;
      beat_o.last <= plan_q.closer.last;
      beat_o.discard <= plan_q.closer.discard;
      beat_o.index <= plan_q.index[8:0];
      beat_o.length <= {plan_q.index, plan_q.closer.place, 2'b0} + length_t'(plan_q.closer.count);
      beat_o.kind <= plan_q.closer.kind;
      beat_o.errors <= plan_q.closer.errors;
      beat_o.time_ns <= (plan_q.starts_here ? word_q.time_ns : word_ns_q) + time_t'(offset_ns);
      for (int place = 0; place < Places; place++) begin
        if (plan_q.empty[place]) begin
          beat_o.sideband[SlotBytes*place+:SlotBytes] <= '0;
        end else if (plan_q.fresh[place] || place == Places - 1) begin
          beat_o.sideband[SlotBytes*place+:SlotBytes] <= word_q.codes[plan_q.from[place]];
        end else begin
          beat_o.sideband[SlotBytes*place+:SlotBytes] <= codes_q[place%(Places-1)];
        end
      end
    end
    if (planned_q) begin
      if (plan_q.opens) {word_ns_q, first_slot_q} <= {word_q.time_ns, plan_q.opening_slot};
      for (int place = 0; place < Places - 1; place++) begin
        if (plan_q.kept[place]) codes_q[place] <= word_q.codes[plan_q.kept_from[place]];
      end
    end

    {planned_q, closes_q} <= '0;
    if (valid_i && ready_i) begin
      plan_t plan;
      logic closes, ends, open;
      errors_t errors;

      closes = closing != '0;
      plan = '{starts_here: !open_q, first_slot: lowest(todo[Symbols-2:0]), first: first_q,
               index: index_q, closer: word_i.word.slots[closer], default: '0};
      ends = closes && plan.closer.last;
      open = closes ? !ends : open_q;
      plan.opens = !open_q || ends;
      plan.opening_slot = ends ? lowest(rest[Symbols-2:0]) : plan.first_slot;
      for (int place = 0; place < Places; place++) begin
        each_symbol_t here;
        for (int i = 0; i < Symbols; i++) here[i] = word_i.word.slots[i].place == 2'(place);
        plan.empty[place] = place > int'(plan.closer.place) ||
            (2'(place) == plan.closer.place && plan.closer.count == '0);
        plan.fresh[place] = (taken & here) != '0;
        plan.from[place] = lowest((Symbols - 1)'(todo & here));
        if (place < Places - 1) begin
          plan.kept[place%(Places-1)] = (rest & here) != '0;
          plan.kept_from[place%(Places-1)] = lowest((Symbols - 1)'(rest & here));
        end
      end

      plan.closer.errors = errors_q;
      errors = '0;
      for (int i = 0; i < Symbols; i++) begin
        if (taken[i]) plan.closer.errors |= word_i.word.slots[i].errors;
        if (rest[i]) errors |= word_i.word.slots[i].errors;
      end
      errors_q <= (ends ? '0 : plan.closer.errors) | (pop_o ? errors : '0);

      if (closes) begin
        first_q <= ends;
        index_q <= ends ? '0 : index_q + 1'b1;
      end
      open_q <= open || (pop_o && rest != '0);
      last_beat_q <= !pop_o && at_most_one(closing & rest);
      done_q <= pop_o ? '0 : done_q | taken;
      {planned_q, closes_q} <= {1'b1, closes};
      plan_q <= plan;
      word_q <= word_i.word;
    end
    if (rst_i) begin
      {closes_q, last_beat_q, done_q, open_q, index_q, errors_q} <= '0;
      first_q <= 1'b1;
    end
  end
endmodule
