// Finds the events in a stream of symbols: packets, ordered sets, line errors and changes of the
// link's state. Each comes out as a run of slots, from one marked `first` to one marked `last`.
//
//   Stages 1, 2   ib_slot_classifier says what each slot would mean, in a packet or outside.
//   Stage 3       Tracking settles which slots are in a packet. Each depends on the one before.
//   Stage 4       Describing gives each slot its kind, its bytes and its errors.
//
// A packet always gets a last slot. If its end delimiter is missing, it ends at the next start
// delimiter or comma, or when the signal goes. It is cut, with a length error, after LongestPacket
// or when the link's width changes.
module ib_framer
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,  // Clock enable: a word of four symbol times arrives

    input symbols_t    symbols_i[Lanes],
    input logic        wide_i,            // The link is 4X, not 1X
    input link_state_t state_i,           // Reported whenever it changes
    input logic        recording_i,       // When this rises, state_i is reported too

    output logic                      valid_o,  // For one cycle, if any slot is valid
    output slot_t       [Symbols-1:0] slots_o,
    output word_codes_t               codes_o
);
  localparam int unsigned MaxSlots = LongestPacket / SlotBytes;

  logic wide;
  slot_class_t [Symbols-1:0] classes;
  word_codes_t codes;

  ib_slot_classifier u_classifier (
      .clk_i,
      .step_i,
      .symbols_i,
      .wide_i,
      .wide_o   (wide),
      .classes_o(classes),
      .codes_o  (codes)
  );

  // What tracking hands to describing.
  symbol_mask_t in_packet_q;  // The slot has content of a packet
  symbol_mask_t cut_q;  // If so, the packet is cut here, and the slot has no bytes
  symbol_mask_t unconsumed_q;  // The slot's own symbol is no part of a packet
  slot_class_t [Symbols-1:0] classes_q;
  word_codes_t codes_q;
  link_state_t next_state_q;  // state_i, a step ago
  link_state_t state_q;  // state_i, two steps ago

  // Describing.
  logic data_packet_q;  // The open packet is a data packet, not a link packet
  logic [1:0] quarter_q;  // The quarter of a beat that its next slot fills
  logic report_q;  // The link's state waits for a free slot
  logic was_stopped_q;  // recording_i was low in the cycle before

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (step_i) begin
      logic data_packet, report, any_valid;
      logic [1:0] quarter;
      logic [2:0] line_errors;
      symbol_mask_t line_error_slot;
      slot_t [Symbols-1:0] slots;

      data_packet = data_packet_q;
      quarter = quarter_q;
      report = report_q;
      {line_errors, line_error_slot, any_valid} = '0;

      for (int i = 0; i < Symbols; i++) begin
        /* verilator lint_off UNUSEDSIGNAL */
        slot_class_t found;  // Some fields were only for tracking
        /* verilator lint_on UNUSEDSIGNAL */
        slot_t slot;

        found = classes_q[i];
        slot  = '0;
        if (in_packet_q[i]) begin
          if (found.starts) {data_packet, quarter} = {found.starts_data, 2'd0};
          slot = '{valid: 1'b1, first: found.starts, last: found.ends || cut_q[i],
                   discard: 1'b0, quarter: quarter, count: cut_q[i] ? '0 : found.count,
                   kind: data_packet ? KindDataPacket : KindLinkPacket,
                   errors: cut_q[i] ? error_bit(ErrorLength) : errors_t'(found.packet_errors)};
          if (found.starts) slot.errors |= errors_t'(found.start_errors);
          quarter++;
          codes_o[i] <= codes_q[i];
          if (found.ends) begin
            for (int b = 0; b < SlotBytes; b++) if (3'(b) >= found.count) codes_o[i][b] <= '0;
          end
        end else if (unconsumed_q[i]) begin
          codes_o[i] <= pack_body(32'(state_q));
          slot.kind = found.ordered_set;
          if (found.ordered_set != NoOrderedSet) begin
            slot.valid  = 1'b1;
            slot.errors = errors_t'(found.idle_errors);
          end else if (report && found.idle_errors == '0) begin
            slot.valid = 1'b1;
            slot.kind = KindLinkState;
            slot.count = 3'($bits(state_q) / 8);
            report = 1'b0;
          end else begin
            // A word makes at most one line error, so that noise cannot crowd out packets.
            if (found.idle_errors != '0 && line_error_slot == '0) line_error_slot[i] = 1'b1;
            line_errors |= found.idle_errors;
          end
          slot.first = slot.valid;
          slot.last  = slot.valid;
        end
        slots[i] = slot;
        any_valid |= slot.valid;
      end

      for (int i = 0; i < Symbols; i++) begin
        if (line_error_slot[i]) begin
          slots[i] = '{valid: 1'b1, first: 1'b1, last: 1'b1, kind: KindLineError,
                       errors: errors_t'(line_errors), default: '0};
        end
      end
      valid_o <= any_valid || line_error_slot != '0;
      slots_o <= slots;
      data_packet_q <= data_packet;
      quarter_q <= quarter;
      report_q <= report || next_state_q != state_q;
    end
    if (!recording_i || was_stopped_q) report_q <= recording_i;
    was_stopped_q <= !recording_i;
  end

  // Tracking. A slot is in a packet if it starts one, or if the packet's previous slot did not end
  // it. On a 4X link that is the slot just before. On a 1X link it is four symbols earlier, which
  // is the same slot of the word before.
  //
  // MaxSlots is a multiple of four. So a packet reaches its greatest length in the slot in which it
  // began, and it is enough to count words.
  logic was_wide_q;
  symbol_mask_t continues_q;  // The slot of the word before whose packet goes on, if any
  symbol_mask_t consumed_q;  // The slots of this word that the word before has consumed
  symbol_mask_t start_slot_q;  // The slot in which the latest packet began
  logic [$clog2(MaxSlots)-1:0] words_q;  // Since then
  symbol_mask_t too_long_q;  // The slot of this word that would exceed the greatest length

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic width_changed, is_open;
      logic [2*Symbols-1:0] consumed;  // In this word and the next
      symbol_mask_t starts, cuts, in_packet, continues;

      // At most one packet is open. Only in the first steps after power-up, long before a
      // recording can start, does the pipeline hold values for which this is not so.
      assert (rst_i || !recording_i || $onehot0(continues_q));

      width_changed = wide != was_wide_q;
      consumed = $bits(consumed)'(consumed_q);
      {starts, continues} = '0;
      for (int i = 0; i < Symbols; i++) begin
        starts[i] = classes[i].starts;
        cuts[i]   = (too_long_q[i] || width_changed) && starts == '0;
        if (i == 0) is_open = wide || width_changed ? continues_q != '0 : continues_q[0];
        else is_open = wide ? continues[(i+Symbols-1)%Symbols] : continues_q[i] && !width_changed;
        in_packet[i] = starts[i] || is_open;
        continues[i] = in_packet[i] && !classes[i].ends && !cuts[i];
        if (in_packet[i]) begin
          consumed[i+1+:Symbols] |=
              cuts[i] ? Symbols'(classes[i].consumes_if_cut) : classes[i].consumes;
        end
      end

      too_long_q <= '0;
      if (starts == '0 && 32'(words_q) == (wide ? MaxSlots / Symbols : MaxSlots) - 1) begin
        too_long_q <= start_slot_q;
      end
      for (int i = 0; i < Symbols; i++) if (starts[i]) start_slot_q <= Symbols'(1 << i);
      words_q <= starts == '0 ? words_q + 1'b1 : 1;
      continues_q <= wide ? continues & Symbols'(1 << Symbols - 1) : continues;
      consumed_q <= consumed[Symbols+:Symbols];
      was_wide_q <= wide;

      in_packet_q <= in_packet;
      unconsumed_q <= ~consumed[Symbols-1:0];
      cut_q <= cuts;
      classes_q <= classes;
      codes_q <= codes;
      state_q <= next_state_q;
      next_state_q <= state_i;
    end
    if (rst_i) {continues_q, consumed_q, in_packet_q} <= '0;
  end
endmodule
