// Regroups slots into beats, so that each event starts at the first byte of a beat.
//
// A slot completes a beat if it fills the beat's last quarter or ends its event. In one cycle the
// gearbox completes one beat, and saves the word's remaining slots for the next. Only if those
// complete another beat does the word stay for a further cycle. So a busy link costs one cycle for
// each beat, however its packets fall across words. With packets A and B:
//
//   Cycle    0             1             2             3
//   word_i   -  A0 A1 A2   A3 A4 A5 B0   (the same)    B1 B2 B3 B4
//   Beat                   A0 A1 A2 A3   A4 A5         B0 B1 B2 B3
//   Saved    A0 A1 A2                    B0            B4
//
// Stage 1 makes a plan from the slots' flags, and stage 2 moves the codes as that plan says. So a
// beat comes out two cycles after the one shown here, even if ready_i has fallen since.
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
    output beat_t beat_o,   // It has codes, but no data yet
    output logic  busy_o    // An event, or a part of one, is still here
);
  localparam int unsigned Quarters = GranuleBytes / SlotBytes;
  typedef logic [1:0] slot_number_t;

  // The slots of word_i.
  symbol_mask_t done_q;  // Went into a beat in an earlier cycle
  symbol_mask_t todo;  // Are valid, and not done
  symbol_mask_t completing;  // Those of them that complete a beat
  slot_number_t last_slot;  // The first of these, which completes this cycle's beat
  symbol_mask_t taken;  // Go into this cycle's beat. If no beat is completed, none do
  symbol_mask_t rest;  // Are left after that
  logic one_beat_left_q;  // The word stayed, and this cycle finishes it

  // The lowest slot that is set. If none of the first three is, it must be the fourth.
  function automatic slot_number_t lowest(input logic [Symbols-2:0] slots);
    return slots[0] ? 2'd0 : slots[1] ? 2'd1 : slots[2] ? 2'd2 : 2'd3;
  endfunction

  always_comb begin
    for (int i = 0; i < Symbols; i++) todo[i] = word_i.word.slots[i].valid && !done_q[i];
    completing = word_i.completes_beat & ~done_q;
    last_slot = lowest(completing[Symbols-2:0]);
    taken = todo & (completing[0] ? 4'b0001 : completing[1] ? 4'b0011 :
        completing[2] ? 4'b0111 : {Symbols{completing[3]}});
    rest = todo & ~taken;
  end
  assign pop_o = valid_i && ready_i && (word_i.at_most_one_beat || one_beat_left_q);

  typedef struct packed {
    // For each quarter of the beat that is completed:
    logic [Quarters-1:0] empty;  // It lies after the event's end
    logic [Quarters-1:0] from_word;  // It comes from this word, not from the saved codes
    slot_number_t [Quarters-1:0] from;  // From which slot
    // For each quarter of the next beat. A slot for the fourth would complete it.
    logic [Quarters-2:0] saves;  // This word has its codes
    slot_number_t [Quarters-2:0] saves_from;  // In which slot
    // Where the events began, which gives their times:
    logic starts_here;  // The beat's event began in this word
    slot_number_t start_slot;
    logic next_starts_here;  // So did the event that is open after this cycle
    slot_number_t next_start_slot;
    // The beat's own fields:
    logic first;
    logic [9:0] index;
    slot_t last_slot;  // Its errors are those of the whole event so far
  } plan_t;

  // Stage 1 follows the open event.
  logic in_event_q;
  logic first_q;  // The next beat is an event's first
  logic [9:0] index_q;  // Of the next beat in its event
  errors_t errors_q;  // Of the event so far
  logic planned_q;  // plan_q and word_q are new
  logic completes_q;  // The plan completes a beat
  // Stage 2 does not need all fields of the slots.
  /* verilator lint_off UNUSEDSIGNAL */
  plan_t plan_q;
  framed_t word_q;
  /* verilator lint_on UNUSEDSIGNAL */

  // Stage 2 keeps what the open event's earlier words had.
  time_t start_word_ns_q;  // The time of the word in which it began
  slot_number_t start_slot_q;  // The slot in which it began
  slot_codes_t [Quarters-2:0] saved_codes_q;  // The part of its next beat that has come

  assign busy_o = in_event_q || completes_q || valid_o;

  always_ff @(posedge clk_i) begin
    // Stage 2
    valid_o <= completes_q && !rst_i;
    if (completes_q) begin
      logic [3:0] offset_ns;
      offset_ns = 4'(plan_q.starts_here ? 4'(plan_q.start_slot) : 4'(start_slot_q)) *
          4'(symbol_ns(rate_i));
      beat_o.data <= '0;
      beat_o.first <= plan_q.first;
      beat_o.last <= plan_q.last_slot.last;
      beat_o.discard <= plan_q.last_slot.discard;
      {beat_o.reversed, beat_o.carried} <= '0;
      beat_o.index <= plan_q.index;
      beat_o.length <= {plan_q.index, plan_q.last_slot.quarter, 2'b0} +
          length_t'(plan_q.last_slot.count);
      beat_o.kind <= plan_q.last_slot.kind;
      beat_o.errors <= plan_q.last_slot.errors;
      beat_o.time_ns <= (plan_q.starts_here ? word_q.time_ns : start_word_ns_q) +
          time_t'(offset_ns);
      for (int quarter = 0; quarter < Quarters; quarter++) begin
        if (plan_q.empty[quarter]) begin
          beat_o.sideband[SlotBytes*quarter+:SlotBytes] <= '0;
        end else if (plan_q.from_word[quarter] || quarter == Quarters - 1) begin
          beat_o.sideband[SlotBytes*quarter+:SlotBytes] <= word_q.codes[plan_q.from[quarter]];
        end else begin
          beat_o.sideband[SlotBytes*quarter+:SlotBytes] <= saved_codes_q[quarter%(Quarters-1)];
        end
      end
    end
    if (planned_q) begin
      if (plan_q.next_starts_here) begin
        {start_word_ns_q, start_slot_q} <= {word_q.time_ns, plan_q.next_start_slot};
      end
      for (int quarter = 0; quarter < Quarters - 1; quarter++) begin
        if (plan_q.saves[quarter]) begin
          saved_codes_q[quarter] <= word_q.codes[plan_q.saves_from[quarter]];
        end
      end
    end

    // Stage 1
    assert (rst_i || done_q == '0 || valid_i);  // A word stays until it is popped
    {planned_q, completes_q} <= '0;
    if (valid_i && ready_i) begin
      plan_t plan;
      logic completes, ends, open;
      errors_t errors;

      completes = completing != '0;
      plan = '{starts_here: !in_event_q, start_slot: lowest(todo[Symbols-2:0]), first: first_q,
               index: index_q, last_slot: word_i.word.slots[last_slot], default: '0};
      ends = completes && plan.last_slot.last;
      // Only an event's last beat may be short.
      assert (rst_i || !completes || ends ||
              (plan.last_slot.quarter == '1 && 32'(plan.last_slot.count) == SlotBytes));
      open = completes ? !ends : in_event_q;
      plan.next_starts_here = !in_event_q || ends;
      plan.next_start_slot = ends ? lowest(rest[Symbols-2:0]) : plan.start_slot;
      for (int quarter = 0; quarter < Quarters; quarter++) begin
        symbol_mask_t here;  // The slots that go to this quarter
        for (int i = 0; i < Symbols; i++) here[i] = word_i.word.slots[i].quarter == 2'(quarter);
        plan.empty[quarter] = quarter > int'(plan.last_slot.quarter) ||
            (2'(quarter) == plan.last_slot.quarter && plan.last_slot.count == '0);
        plan.from_word[quarter] = (taken & here) != '0;
        plan.from[quarter] = lowest((Symbols - 1)'(todo & here));
        if (quarter < Quarters - 1) begin
          plan.saves[quarter%(Quarters-1)] = (rest & here) != '0;
          plan.saves_from[quarter%(Quarters-1)] = lowest((Symbols - 1)'(rest & here));
        end
      end

      plan.last_slot.errors = errors_q;
      errors = '0;
      for (int i = 0; i < Symbols; i++) begin
        if (taken[i]) plan.last_slot.errors |= word_i.word.slots[i].errors;
        if (rest[i]) errors |= word_i.word.slots[i].errors;
      end
      errors_q <= (ends ? '0 : plan.last_slot.errors) | (pop_o ? errors : '0);

      if (completes) begin
        first_q <= ends;
        index_q <= ends ? '0 : index_q + 1'b1;
      end
      in_event_q <= open || (pop_o && rest != '0);
      one_beat_left_q <= !pop_o && at_most_one(completing & rest);
      done_q <= pop_o ? '0 : done_q | taken;
      {planned_q, completes_q} <= {1'b1, completes};
      plan_q <= plan;
      word_q <= word_i.word;
    end
    if (rst_i) begin
      {completes_q, one_beat_left_q, done_q, in_event_q, index_q, errors_q} <= '0;
      first_q <= 1'b1;
    end
  end
endmodule
