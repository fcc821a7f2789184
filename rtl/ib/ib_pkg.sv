// The types inside the InfiniBand receiver, in the order in which data takes them.
//
//   code     Ten bits on one lane, which stand for a byte or a control symbol (8b/10b).
//   word     Four symbol times, which is what the transceiver delivers in one cycle of its clock.
//   step     A core cycle in which a word arrives. Up to the framer, all stages move only then.
//   slot     One symbol time of a word, with up to four bytes of an event.
//   beat     Up to sixteen bytes of one event, which is what the engine takes in one cycle.
//
// In every array, the earliest element is the lowest.
package ib_pkg;
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*;

  localparam int unsigned Symbols = 4;  // Symbol times in a word
  localparam int unsigned SlotBytes = 4;

  typedef logic [9:0] code_t;  // The first bit on the wire is bit 0
  typedef logic [Symbols-1:0] symbol_mask_t;  // A bit for each symbol time, or slot, of a word
  typedef logic [Lanes-1:0] lane_mask_t;  // A bit for each lane
  typedef logic [4:0] header_word_t;  // Where in a packet a header starts, in units of 4 bytes

  // One lane's part of a word.
  typedef struct packed {
    symbol_mask_t present;  // There was a signal. After ib_lane_monitor, the lane was locked too
    code_t [Symbols-1:0] codes;  // Raw bits before ib_aligner, and whole codes after it
  } lane_word_t;

  // A code, and what ib_decoder found out about it.
  typedef struct packed {
    logic [9:0] spare;  // Makes a symbol one machine word in simulation
    meaning_t means;  // All clear if the symbol is not present
    logic present;
    logic disparity_error;
    logic code_error;
    code_t code;
  } symbol_t;

  typedef symbol_t [Symbols-1:0] symbols_t;
  typedef raw_code_t [SlotBytes-1:0] slot_codes_t;
  typedef slot_codes_t [Symbols-1:0] word_codes_t;

  // What ib_slot_classifier finds in a slot. It does not know whether a packet is open, so it gives
  // the answers for both cases. The error fields hold the low bits of an errors_t.
  typedef struct packed {
    logic starts;  // The slot's own symbol is a start delimiter
    logic starts_data;  // It is that of a data packet, not of a link packet
    // If the slot is in a packet:
    logic ends;  // The packet ends among its four symbols
    logic [2:0] count;  // The bytes before that end, or 4
    symbol_mask_t consumes;  // Which of the next four slots have their own symbol used by this one
    logic consumes_if_cut;  // The same for the next slot, if the packet is cut here
    // If it is between packets:
    kind_e ordered_set;  // The set that starts here, or NoOrderedSet
    // The errors, for each case:
    logic [1:0] start_errors;  // In the start delimiter
    logic [3:0] packet_errors;
    logic [2:0] idle_errors;
    logic [7:0] spare;  // Makes the struct one machine word in simulation
  } slot_class_t;

  /* verilator lint_off UNUSEDPARAM */
  localparam kind_e NoOrderedSet = KindLineError;
  /* verilator lint_on UNUSEDPARAM */

  // What a slot holds of an event.
  typedef struct packed {
    logic valid;
    logic first;  // Of the event
    logic last;
    logic discard;  // With last: the event did not fit in ib_word_queue, so forget it
    logic [1:0] quarter;  // Of a beat: where the bytes go
    logic [2:0] count;  // Bytes. Only an event's last slot has fewer than four
    kind_e kind;
    errors_t errors;  // Found in this slot
  } slot_t;

  // What ib_framer makes of a word.
  typedef struct packed {
    slot_t [Symbols-1:0] slots;
    time_t time_ns;  // Of slot 0. Each further slot is a symbol time later
    word_codes_t codes;
  } framed_t;

  // A framed word, with two things that ib_gearbox needs early in its cycle.
  typedef struct packed {
    logic at_most_one_beat;  // No more than one bit of completes_beat is set
    symbol_mask_t completes_beat;  // The slots that are the last of a beat
    framed_t word;
  } queued_t;

  // An event that is not a packet, such as a gap, has a body of four bytes at most. Those travel in
  // the place of one slot's codes.
  function automatic slot_codes_t pack_body(input logic [SlotBytes-1:0][7:0] body);
    slot_codes_t codes;
    for (int i = 0; i < SlotBytes; i++) codes[i] = raw_code_t'(body[i]);
    return codes;
  endfunction

  function automatic logic [SlotBytes-1:0][7:0] unpack_body(input slot_codes_t codes);
    logic [SlotBytes-1:0][7:0] body;
    for (int i = 0; i < SlotBytes; i++) body[i] = 8'(codes[i]);
    return body;
  endfunction

  // The same as $onehot0, in two levels of gates.
  function automatic logic at_most_one(input symbol_mask_t slots);
    return !(&slots[1:0] || &slots[3:2] || (|slots[1:0] && |slots[3:2]));
  endfunction

  function automatic logic [2:0] symbol_ns(input rate_e rate);
    return 3'(rate == RateQdr ? SdrSymbolNs / 4 : rate == RateDdr ? SdrSymbolNs / 2 : SdrSymbolNs);
  endfunction

  function automatic errors_t error_bit(input error_e error);
    return errors_t'(1) << error;
  endfunction
endpackage
