// Types inside the InfiniBand receiver. Arrays have the earliest element lowest.
package ib_pkg;
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*;

  localparam int unsigned Symbols = 4;  // Per lane in a word
  localparam int unsigned SlotBytes = 4;

  typedef logic [9:0] code_t;
  typedef logic [Symbols-1:0] each_symbol_t;
  typedef logic [Lanes-1:0] each_lane_t;
  typedef logic [4:0] header_word_t;  // Where in a packet a header starts, in 32-bit words

  // A word of one lane: raw bits at first, whole codes after alignment.
  typedef struct packed {
    each_symbol_t present;
    code_t [Symbols-1:0] codes;
  } lane_word_t;

  typedef struct packed {
    logic [9:0] spare;  // Makes a symbol one machine word in simulation
    meaning_t means;  // All clear if it is not present
    logic present;
    logic disparity_error;
    logic code_error;
    code_t code;
  } symbol_t;

  typedef symbol_t [Symbols-1:0] symbols_t;

  // Up to four bytes of an event. Only an event's last slot has fewer.
  typedef struct packed {
    logic valid;
    logic first;
    logic last;
    logic discard;
    logic [1:0] place;  // In its beat
    logic [2:0] count;
    kind_e kind;
    errors_t errors;
  } slot_t;

  typedef raw_code_t [SlotBytes-1:0] content_t;  // Of a slot
  typedef content_t [Symbols-1:0] slot_codes_t;

  // What a slot's symbols would mean, inside a packet and outside.
  typedef struct packed {
    logic starts;
    logic starts_data;
    logic ends;
    logic [2:0] count;
    each_symbol_t covers;  // The next slots, which this one has read
    logic covers_if_cut;
    kind_e ordered_set;  // That starts here; a line error stands for none
    logic [1:0] start_errors;  // Each of these holds the lowest errors
    logic [3:0] packet_errors;
    logic [2:0] idle_errors;
    logic [7:0] spare;  // Makes it one machine word in simulation
  } reading_t;

  // What the framer makes of a word.
  typedef struct packed {
    slot_t [Symbols-1:0] slots;
    time_t time_ns;  // Of slot 0; each next slot is a symbol time later
    slot_codes_t codes;
  } framed_t;

  // A word, and the slots in it that close a beat.
  typedef struct packed {
    logic one_beat;  // At most
    each_symbol_t closing;
    framed_t word;
  } queued_t;

  // An event that is no packet has a body of one slot at most, with bytes in place of the codes.
  function automatic content_t as_content(input logic [SlotBytes-1:0][7:0] body);
    content_t content;
    for (int i = 0; i < SlotBytes; i++) content[i] = raw_code_t'(body[i]);
    return content;
  endfunction

  function automatic logic [SlotBytes-1:0][7:0] body_in(input content_t content);
    logic [SlotBytes-1:0][7:0] body;
    for (int i = 0; i < SlotBytes; i++) body[i] = 8'(content[i]);
    return body;
  endfunction

  function automatic logic at_most_one(input each_symbol_t slots);
    return !(&slots[1:0] || &slots[3:2] || (|slots[1:0] && |slots[3:2]));
  endfunction

  function automatic logic [2:0] symbol_ns(input rate_e rate);
    return 3'(rate == RateQdr ? SdrSymbolNs / 4 : rate == RateDdr ? SdrSymbolNs / 2 : SdrSymbolNs);
  endfunction

  function automatic errors_t error_bit(input error_e error);
    return errors_t'(1) << error;
  endfunction
endpackage
