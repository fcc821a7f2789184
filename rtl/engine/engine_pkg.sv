// Types inside the engine, and the interface that a front end gives it.
package engine_pkg;
  import hw_pkg::*;

  localparam int unsigned Anchors = 32;
  localparam int unsigned FlagKinds = 12;  // Kinds that have a bit in event_flags_t
  localparam int unsigned Banks = 4;  // Granules that the record path moves in a cycle
  // What a front end may say about each byte, such as how it looked on the wire. The engine
  // records it on request, and does not interpret it.
  localparam int unsigned SidebandBits = 16;
  localparam int unsigned CodedGranules = 3;  // A granule of bytes with its raw codes
  localparam int unsigned MaxBodyGranules = MaxPacketBytes / GranuleBytes * CodedGranules;
  localparam int unsigned IngressGranules = 2048;
  localparam int unsigned OutputGranules = 4096;
  localparam int unsigned MaxRecord = 1 + MaxBodyGranules;
  localparam int unsigned ShortRecord = 2;  // Granules of a gap or an end
  localparam int unsigned ComparatorCycles = 3;

  typedef logic [63:0] time_t;
  typedef logic [7:0] errors_t;
  typedef logic [13:0] length_t;
  typedef logic [10:0] granules_t;  // Size of a record
  typedef logic [59:0] position_t;  // Granules since arming
  typedef logic [43:0] window_t;  // In granules
  typedef logic [$clog2(OutputGranules):0] fill_t;  // A position, as far as the output buffer cares
  typedef logic [8*GranuleBytes-1:0] granule_t;
  typedef granule_t [Banks-1:0] row_t;

  // The time since arming.
  typedef struct packed {
    time_t ns;
    logic [TimeFractionBits-1:0] fraction;
  } fine_time_t;

  typedef struct packed {
    logic write;
    logic read;
    logic [15:0] address;
    logic [31:0] data;
  } reg_request_t;

  // What a front end had no room for. It is the body of its gap events.
  typedef struct packed {
    logic [11:0] others;  // Saturates
    logic [19:0] packets;
  } loss_t;

  // Sixteen bytes of an event, first byte lowest. The last beat of an event holds fewer, perhaps
  // none, and zeros after them.
  typedef struct packed {
    logic first;
    logic last;
    logic discard;  // With last: forget this event, a gap event will count it
    logic [8:0] index;  // Of the beat in its event; wraps only for an empty last beat
    length_t length;  // Of the event, up to and including this beat
    kind_e kind;
    errors_t errors;  // Complete in the last beat
    time_t time_ns;
    granule_t data;
    logic [GranuleBytes-1:0][SidebandBits-1:0] sideband;
  } beat_t;

  // The headers whose first byte is in a beat, and in which of its four 32-bit words.
  typedef struct packed {
    logic [Anchors-1:0] begins;
    logic [Anchors-1:0] in_upper_half;
    logic [Anchors-1:0] in_odd_word;
    logic [GranuleBytes-1:0] in_packet;  // Each of these two is the beat's first so many bytes
    logic [GranuleBytes-1:0] in_payload;
  } layout_t;

  // A whole event, whose body waits in an ingress buffer. In this and other structs the wide
  // fields come last, where they lie on the simulator's word boundaries.
  typedef struct packed {
    kind_e kind;
    logic dir;
    errors_t errors;
    length_t length;
    logic [BreakoutInputs-1:0] ext;  // Known after the merge
    // Comparator results for packets, a loss_t for gaps, a stop_reason_e for the end, the levels
    // for inputs, an output_change_t for outputs.
    logic [MaxComparators-1:0] detail;
    time_t time_ns;
  } event_t;

  // The words of the first comparators.
  typedef logic [Extractors-1:0][31:0] words_t;

  // An event, and what the sequencer made of it.
  typedef struct packed {
    logic trigger;
    logic drop;
    length_t kept;  // Bytes to record
    event_t what;
  } verdict_t;

  // What a step of the sequencer gives to record. The change has the verdict's time and inputs.
  typedef struct packed {
    logic has_verdict;
    logic has_change;
    output_change_t change;
    verdict_t verdict;
  } step_t;

  // A verdict, and the record that it would make.
  typedef struct packed {
    logic packet;
    logic codes;
    logic is_gap;
    logic ends;
    granules_t body;
    granules_t size;
    fill_t reserved;  // The body, and the room that is kept back for a trigger
    verdict_t verdict;
  } candidate_t;

  // What admission does in a cycle: at most one of the first five.
  typedef struct packed {
    logic records;
    logic drops;
    logic loses;
    logic writes_gap;
    logic writes_end;
    logic fires;
    logic dates;  // A gap or an end that follows has this candidate's time
    stop_reason_e finishing;  // With writes_end; none if another segment follows
  } decision_t;

  // An order to the copier: write a record, free an event's body, or both.
  typedef struct packed {
    granules_t granules;  // To write, the header included
    granules_t free_granules;  // In the buffer of header.dir
    logic has_own_body;  // Otherwise it is in an ingress buffer
    record_header_t header;
    granule_t own_body;
  } copy_t;

  function automatic logic is_packet(input kind_e kind);
    return kind == KindDataPacket || kind == KindLinkPacket;
  endfunction

  function automatic logic has_direction(input kind_e kind);
    return kind <= KindLinkState;
  endfunction

  function automatic granules_t body_granules(input length_t length, input logic codes);
    granules_t plain;
    plain = granules_t'((length + length_t'(GranuleBytes - 1)) / length_t'(GranuleBytes));
    return codes ? plain * granules_t'(CodedGranules) : plain;
  endfunction

  // A length of at most `most` bytes, where 0 sets no limit.
  function automatic length_t cut(input length_t length, input length_t most);
    return most != '0 && most < length ? most : length;
  endfunction
endpackage
