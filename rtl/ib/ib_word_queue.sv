// Lets whole events through while a run is on, and buffers bursts that come faster than the
// gearbox can take them.
//
// When the buffer is full, the open event is discarded, and events are counted until half of it is
// free. Then comes a gap event with the counts. It has the time at which the loss began, so that a
// stop in the meantime cannot overtake it.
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
    output logic    busy_o
);
  localparam int unsigned Depth = 512;
  localparam int unsigned Headroom = 4;

  logic push_q, open_q, losing_q;
  framed_t pushed_q;
  loss_t loss_q;
  logic [$clog2(Depth):0] level;

  each_symbol_t closing;

  always_comb begin
    for (int i = 0; i < Symbols; i++) begin
      closing[i] = pushed_q.slots[i].valid &&
          (pushed_q.slots[i].last || pushed_q.slots[i].place == '1);
    end
  end

  deep_fifo #(
      .Width($bits(queued_t)),
      .Depth(Depth)
  ) u_fifo (
      .clk_i,
      .rst_i,
      .push_i (push_q),
      .data_i ({at_most_one(closing), closing, pushed_q}),
      .valid_o,
      .data_o (word_o),
      .pop_i,
      .level_o(level)
  );

  assign busy_o = valid_i || open_q || losing_q || push_q || level != '0 || valid_o;

  // As gates, which are faster here than the adders of $countones.
  function automatic logic [2:0] ones(input each_symbol_t b);
    return {&b, (b[0] & b[1]) ^ (b[2] & b[3]) ^ ((b[0] ^ b[1]) & (b[2] ^ b[3])), ^b};
  endfunction

  function automatic loss_t count_word(input loss_t so_far);
    each_symbol_t packets, others;
    logic [$bits(so_far.others):0] sum;
    for (int i = 0; i < Symbols; i++) begin
      {packets[i], others[i]} = '0;
      if (valid_i && word_i.slots[i].valid && word_i.slots[i].first) begin
        {packets[i], others[i]} = is_packet(word_i.slots[i].kind) ? 2'b10 : 2'b01;
      end
    end
    sum = $bits(sum)'(so_far.others) + $bits(sum)'(ones(others));
    return '{others: sum[$high(sum)] ? '1 : $bits(so_far.others)'(sum),
             packets: so_far.packets + $bits(so_far.packets)'(ones(packets))};
  endfunction

  function automatic slot_t [Symbols-1:0] gap_slots(input logic discard);
    slot_t [Symbols-1:0] slots;
    slots = '0;
    slots[0] = '{valid: 1'b1, first: !discard, last: 1'b1, discard: discard, kind: KindGap,
                 count: discard ? '0 : 3'(SlotBytes), default: '0};
    return slots;
  endfunction

  always_ff @(posedge clk_i) begin
    push_q <= 1'b0;
    if (valid_i && !losing_q) pushed_q <= word_i;
    if (rst_i) begin
      open_q   <= 1'b0;
      losing_q <= 1'b0;
    end else if (losing_q) begin
      loss_q <= count_word(loss_q);
      if (32'(level) < Depth / 2) begin
        push_q <= 1'b1;
        pushed_q.slots <= gap_slots(1'b0);
        pushed_q.codes[0] <= as_content(count_word(loss_q));
        losing_q <= 1'b0;
      end
    end else if (valid_i && 32'(level) >= Depth - Headroom) begin
      push_q <= open_q;
      pushed_q.slots <= gap_slots(1'b1);
      loss_q <= count_word('{others: '0, packets: 20'(open_q)});
      open_q <= 1'b0;
      losing_q <= 1'b1;
    end else if (valid_i) begin
      logic open;
      open = open_q;
      for (int i = 0; i < Symbols; i++) begin
        if (word_i.slots[i].valid) begin
          open |= word_i.slots[i].first;
          if (open) push_q <= 1'b1;
          else pushed_q.slots[i].valid <= 1'b0;
          open &= !word_i.slots[i].last;
        end
      end
      open_q <= open;
    end
  end
endmodule
