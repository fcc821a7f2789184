// Finds packets, ordered sets and line errors among the slots. One stage settles which slots belong
// to a packet, since each depends on the one before; the next describes them.
module ib_framer
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input symbols_t    symbols_i[Lanes],
    input logic        wide_i,
    input link_state_t state_i,
    input logic        report_i,          // When this falls, send the link's state, changed or not

    output logic                      valid_o,
    output slot_t       [Symbols-1:0] slots_o,
    output slot_codes_t               codes_o
);
  localparam int unsigned MaxSlots = MaxPacketBytes / SlotBytes;

  logic wide;
  reading_t [Symbols-1:0] readings;
  slot_codes_t codes;

  ib_slot_classifier u_reader (
      .clk_i,
      .step_i,
      .symbols_i,
      .wide_i,
      .wide_o    (wide),
      .readings_o(readings),
      .codes_o   (codes)
  );

  // The roles of a word's slots, and all else that the second stage needs.
  each_symbol_t in_packet_q, uncovered_q, cut_q;
  reading_t [Symbols-1:0] readings_q;
  slot_codes_t codes_q;
  link_state_t read_state_q, state_q;

  logic data_packet_q, report_q, stopped_q;
  logic [1:0] place_q;

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (step_i) begin
      logic data_packet, report, any;
      logic [1:0] place;
      logic [2:0] line_errors;
      each_symbol_t line_error_slot;
      slot_t [Symbols-1:0] found;

      data_packet = data_packet_q;
      place = place_q;
      report = report_q;
      {line_errors, line_error_slot, any} = '0;

      for (int i = 0; i < Symbols; i++) begin
        /* verilator lint_off UNUSEDSIGNAL */
        reading_t reading;  // The first stage has used the rest
        /* verilator lint_on UNUSEDSIGNAL */
        slot_t slot;

        reading = readings_q[i];
        slot = '0;
        if (in_packet_q[i]) begin
          if (reading.starts) {data_packet, place} = {reading.starts_data, 2'd0};
          slot = '{valid: 1'b1, first: reading.starts, last: reading.ends || cut_q[i],
                   discard: 1'b0, place: place, count: cut_q[i] ? '0 : reading.count,
                   kind: data_packet ? KindDataPacket : KindLinkPacket,
                   errors: cut_q[i] ? error_bit(ErrorLength) : errors_t'(reading.packet_errors)};
          if (reading.starts) slot.errors |= errors_t'(reading.start_errors);
          place++;
          codes_o[i] <= codes_q[i];
          if (reading.ends) begin
            for (int b = 0; b < SlotBytes; b++) if (3'(b) >= reading.count) codes_o[i][b] <= '0;
          end
        end else if (uncovered_q[i]) begin
          codes_o[i] <= as_content(32'(state_q));
          slot.kind = reading.ordered_set;
          if (reading.ordered_set != KindLineError) begin
            slot.valid  = 1'b1;
            slot.errors = errors_t'(reading.idle_errors);
          end else if (report && reading.idle_errors == '0) begin
            slot.valid = 1'b1;
            slot.kind = KindLinkState;
            slot.count = 3'($bits(state_q) / 8);
            report = 1'b0;
          end else begin
            // A word makes at most one line error, so that noise cannot crowd out packets.
            if (reading.idle_errors != '0 && line_error_slot == '0) line_error_slot[i] = 1'b1;
            line_errors |= reading.idle_errors;
          end
          slot.first = slot.valid;
          slot.last  = slot.valid;
        end
        found[i] = slot;
        any |= slot.valid;
      end

      for (int i = 0; i < Symbols; i++) begin
        if (line_error_slot[i]) begin
          found[i] = '{valid: 1'b1, first: 1'b1, last: 1'b1, kind: KindLineError,
                       errors: errors_t'(line_errors), default: '0};
        end
      end
      valid_o <= any || line_error_slot != '0;
      slots_o <= found;
      data_packet_q <= data_packet;
      place_q <= place;
      report_q <= report || read_state_q != state_q;
    end
    if (report_i || stopped_q) report_q <= !report_i;
    stopped_q <= report_i;
  end

  // A start delimiter always ends what was open, so only going on depends on an earlier slot: the
  // one before on a 4X link, and the same one of the word before on a 1X link.
  //
  // A packet reaches its greatest length in the slot in which it began, so many words later. It is
  // also cut if the link's width changes under it.
  logic was_wide_q;
  each_symbol_t goes_on_q, covered_q, began_q, full_q;
  logic [$clog2(MaxSlots)-1:0] words_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      logic changed, continues;
      logic [2*Symbols-1:0] covered;
      each_symbol_t starts, cuts, in_packet, goes_on;

      changed = wide != was_wide_q;
      covered = $bits(covered)'(covered_q);
      {starts, goes_on} = '0;
      for (int i = 0; i < Symbols; i++) begin
        starts[i] = readings[i].starts;
        cuts[i] = (full_q[i] || changed) && starts == '0;
        if (i == 0) continues = wide || changed ? goes_on_q != '0 : goes_on_q[0];
        else continues = wide ? goes_on[(i+Symbols-1)%Symbols] : goes_on_q[i] && !changed;
        in_packet[i] = starts[i] || continues;
        goes_on[i] = in_packet[i] && !readings[i].ends && !cuts[i];
        if (in_packet[i]) begin
          covered[i+1+:Symbols] |=
              cuts[i] ? Symbols'(readings[i].covers_if_cut) : readings[i].covers;
        end
      end

      full_q <= '0;
      if (starts == '0 && 32'(words_q) == (wide ? MaxSlots / Symbols : MaxSlots) - 1) begin
        full_q <= began_q;
      end
      for (int i = 0; i < Symbols; i++) if (starts[i]) began_q <= Symbols'(1 << i);
      words_q <= starts == '0 ? words_q + 1'b1 : 1;
      goes_on_q <= wide ? goes_on & Symbols'(1 << Symbols - 1) : goes_on;
      covered_q <= covered[Symbols+:Symbols];
      was_wide_q <= wide;

      in_packet_q <= in_packet;
      uncovered_q <= ~covered[Symbols-1:0];
      cut_q <= cuts;
      readings_q <= readings;
      codes_q <= codes;
      state_q <= read_state_q;
      read_state_q <= state_i;
    end
    if (rst_i) {goes_on_q, covered_q, in_packet_q} <= '0;
  end
endmodule
