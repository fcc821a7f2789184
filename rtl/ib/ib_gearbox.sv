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
  localparam int unsigned Places = GranuleBytes / SlotBytes;
  typedef logic [1:0] slot_number_t;

  each_symbol_t done_q, todo, closing, taken, rest;
  slot_number_t closer;

  function automatic slot_number_t lowest(input logic [Symbols-2:0] slots);
    return slots[0] ? 2'd0 : slots[1] ? 2'd1 : slots[2] ? 2'd2 : 2'd3;
  endfunction

  // `taken` goes up to and including the first slot that closes a beat, or is none.
  always_comb begin
    for (int i = 0; i < Symbols; i++) begin
      todo[i] = word_i.slots[i].valid && !done_q[i];
      closing[i] = todo[i] && (word_i.slots[i].last || word_i.slots[i].place == '1);
    end
    closer = lowest(closing[Symbols-2:0]);
    taken = todo & (closing[0] ? 4'b0001 : closing[1] ? 4'b0011 : closing[2] ? 4'b0111 :
        {Symbols{closing[3]}});
    rest = todo & ~taken;
  end
  assign pop_o = valid_i && ready_i && (closing & rest) == '0;

  // The event that is open, and the part of its next beat that has come.
  logic open_q, first_q;
  logic [9:0] index_q;
  errors_t errors_q;
  time_t word_ns_q;
  logic [3:0] offset_ns_q;
  logic [Places-2:0][8*SlotBytes-1:0] data_q;
  raw_code_t [Places-2:0][SlotBytes-1:0] codes_q;

  assign busy_o = open_q || valid_o;

  function automatic each_symbol_t at_place(input logic [1:0] place);
    each_symbol_t slots;
    for (int i = 0; i < Symbols; i++) slots[i] = word_i.slots[i].place == place;
    return slots;
  endfunction

  function automatic errors_t errors_of(input each_symbol_t slots);
    errors_t errors;
    errors = '0;
    for (int i = 0; i < Symbols; i++) if (slots[i]) errors |= word_i.slots[i].errors;
    return errors;
  endfunction

  function automatic logic [3:0] offset_ns(input logic [Symbols-2:0] slots);
    return 4'(lowest(slots)) * 4'(symbol_ns(rate_i));
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (valid_i && ready_i) begin
      /* verilator lint_off UNUSEDSIGNAL */
      slot_t slot;  // The last one says what the beat is
      /* verilator lint_on UNUSEDSIGNAL */
      each_symbol_t from;
      logic open;
      errors_t errors;

      open   = open_q;
      errors = open_q ? errors_q : '0;
      if (closing != '0) begin
        slot = word_i.slots[closer];
        errors |= errors_of(taken);
        valid_o <= 1'b1;
        beat_o.first <= first_q;
        beat_o.last <= slot.last;
        beat_o.discard <= slot.discard;
        beat_o.index <= index_q[8:0];
        beat_o.length <= {index_q, slot.place, 2'b0} + length_t'(slot.count);
        beat_o.kind <= slot.kind;
        beat_o.errors <= errors;
        beat_o.time_ns <= (open_q ? word_ns_q : word_i.time_ns) +
            (open_q ? time_t'(offset_ns_q) : time_t'(offset_ns(todo[Symbols-2:0])));
        for (int place = 0; place < Places; place++) begin
          from = taken & at_place(2'(place));
          if (2'(place) > slot.place || (2'(place) == slot.place && slot.count == '0)) begin
            beat_o.data[32*place+:32] <= '0;
            beat_o.codes[SlotBytes*place+:SlotBytes] <= '0;
          end else if (from != '0 || place == Places - 1) begin
            beat_o.data[32*place+:32] <= word_i.data[lowest(from[Symbols-2:0])];
            beat_o.codes[SlotBytes*place+:SlotBytes] <= word_i.codes[lowest(from[Symbols-2:0])];
          end else begin
            beat_o.data[32*place+:32] <= data_q[place%(Places-1)];
            beat_o.codes[SlotBytes*place+:SlotBytes] <= codes_q[place%(Places-1)];
          end
        end
        first_q <= slot.last;
        index_q <= slot.last ? '0 : index_q + 1'b1;
        open = !slot.last;
        if (slot.last) errors = '0;
      end

      // What is open after this cycle began in this word.
      if (!open_q || !open) begin
        word_ns_q   <= word_i.time_ns;
        offset_ns_q <= offset_ns(open ? todo[Symbols-2:0] : rest[Symbols-2:0]);
      end
      for (int place = 0; place < Places - 1; place++) begin
        from = rest & at_place(2'(place));
        if (from != '0) begin
          data_q[place]  <= word_i.data[lowest(from[Symbols-2:0])];
          codes_q[place] <= word_i.codes[lowest(from[Symbols-2:0])];
        end
      end
      errors_q <= pop_o ? errors | errors_of(rest) : errors;
      open_q <= open || (pop_o && rest != '0);
      done_q <= pop_o ? '0 : done_q | taken;
    end
    if (rst_i) begin
      {valid_o, done_q, open_q, index_q} <= '0;
      first_q <= 1'b1;
    end
  end
endmodule
