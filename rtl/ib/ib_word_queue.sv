// Buffers framed words. A word can hold four small events, each of which costs the gearbox a cycle,
// and the engine may hold the gearbox back, but the link cannot wait.
//
// Only whole events pass: after a reset or a loss, slots are dropped until one starts an event.
//
// When the FIFO is nearly full, the open event gets a last slot that discards it. Further events
// are only counted, until half of the FIFO is free. Then a gap event with the counts goes in. It
// has the time at which the loss began, so that a stop in the meantime cannot overtake it.
module ib_word_queue
  import hw_pkg::*, engine_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic    valid_i,
    input framed_t word_i,

    output logic    valid_o,
    output queued_t word_o,
    input  logic    pop_i,
    output logic    busy_o    // An event, or a part of one, is still here
);
  localparam int unsigned Depth = 512;
  localparam int unsigned Headroom = 4;  // For the push that is under way, and the discarding slot

  logic push_q;
  framed_t entry_q;  // What is pushed. During a loss it keeps the time at which that began
  symbol_mask_t completes_beat;  // Of entry_q
  logic [$clog2(Depth):0] level;
  logic in_event_q;  // An event's first slot has been let in, and its last has not
  logic losing_q;  // Events are counted, not stored
  loss_t loss_q;  // The counts so far

  always_comb begin
    for (int i = 0; i < Symbols; i++) begin
      completes_beat[i] = entry_q.slots[i].valid &&
          (entry_q.slots[i].last || entry_q.slots[i].quarter == '1);
    end
  end

  deep_fifo #(
      .Width($bits(queued_t)),
      .Depth(Depth)
  ) u_fifo (
      .clk_i,
      .rst_i,
      .push_i (push_q),
      .data_i ({at_most_one(completes_beat), completes_beat, entry_q}),
      .valid_o,
      .data_o (word_o),
      .pop_i,
      .level_o(level)
  );

  assign busy_o = valid_i || in_event_q || losing_q || push_q || level != '0 || valid_o;

  // As gates, which are faster here than the adders of $countones.
  function automatic logic [2:0] count_ones(input symbol_mask_t b);
    return {&b, (b[0] & b[1]) ^ (b[2] & b[3]) ^ ((b[0] ^ b[1]) & (b[2] ^ b[3])), ^b};
  endfunction

  // Adds the events that start in word_i.
  function automatic loss_t count_word(input loss_t so_far);
    symbol_mask_t packets, others;
    logic [$bits(so_far.others):0] sum;
    for (int i = 0; i < Symbols; i++) begin
      {packets[i], others[i]} = '0;
      if (valid_i && word_i.slots[i].valid && word_i.slots[i].first) begin
        {packets[i], others[i]} = is_packet(word_i.slots[i].kind) ? 2'b10 : 2'b01;
      end
    end
    sum = $bits(sum)'(so_far.others) + $bits(sum)'(count_ones(others));
    return '{others: sum[$high(sum)] ? '1 : $bits(so_far.others)'(sum),
             packets: so_far.packets + $bits(so_far.packets)'(count_ones(packets))};
  endfunction

  // A word with one slot: the one that discards the open event, or else a gap event.
  function automatic slot_t [Symbols-1:0] gap_slots(input logic discard);
    slot_t [Symbols-1:0] slots;
    slots = '0;
    slots[0] = '{valid: 1'b1, first: !discard, last: 1'b1, discard: discard, kind: KindGap,
                 count: discard ? '0 : 3'(SlotBytes), default: '0};
    return slots;
  endfunction

  always_ff @(posedge clk_i) begin
    push_q <= 1'b0;
    if (valid_i && !losing_q) entry_q <= word_i;
    if (rst_i) begin
      in_event_q <= 1'b0;
      losing_q <= 1'b0;
    end else if (losing_q) begin
      loss_q <= count_word(loss_q);
      if (32'(level) < Depth / 2) begin
        push_q <= 1'b1;
        entry_q.slots <= gap_slots(1'b0);
        entry_q.codes[0] <= pack_body(count_word(loss_q));
        losing_q <= 1'b0;
      end
    end else if (valid_i && 32'(level) >= Depth - Headroom) begin
      push_q <= in_event_q;
      entry_q.slots <= gap_slots(1'b1);
      loss_q <= count_word('{others: '0, packets: 20'(in_event_q)});
      in_event_q <= 1'b0;
      losing_q <= 1'b1;
    end else if (valid_i) begin
      logic in_event;
      in_event = in_event_q;
      for (int i = 0; i < Symbols; i++) begin
        if (word_i.slots[i].valid) begin
          assert (!(in_event && word_i.slots[i].first));  // Events do not overlap
          in_event |= word_i.slots[i].first;
          if (in_event) push_q <= 1'b1;
          else entry_q.slots[i].valid <= 1'b0;
          in_event &= !word_i.slots[i].last;
        end
      end
      in_event_q <= in_event;
    end
  end
endmodule
