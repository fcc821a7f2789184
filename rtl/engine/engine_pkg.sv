// The types of the engine: first those that a front end or a top needs, then those that pass
// between the engine's own stages.
//
// Everything that the engine orders, tests and records is an event: a packet, an ordered set, a
// change of an input. A granule is 16 bytes, and is the unit of all buffers and records.
//
// In each struct the wide fields come last, where they lie on the simulator's word boundaries.
package engine_pkg;
  import hw_pkg::*;

  // The width of the engine: the bytes that it takes from each direction in a cycle, 16 or 64. The
  // types below depend on it, and a package has no parameters, so it is set by a macro. Records
  // and registers are the same for both.
`ifdef IBSCOPE_BEAT_BYTES
  localparam int unsigned BeatBytes = `IBSCOPE_BEAT_BYTES;
`else
  localparam int unsigned BeatBytes = GranuleBytes;
`endif
  localparam int unsigned BeatGranules = BeatBytes / GranuleBytes;
  localparam int unsigned BeatWords = BeatBytes / 4;
  localparam bit IsWide = BeatGranules > 1;
  localparam int unsigned Banks = 4 * BeatGranules;  // Granules that the record path moves at once
  /* verilator lint_off UNUSEDPARAM */
  localparam int unsigned BusBytes = IsWide ? 128 : 64;  // Of a beat of the DMA's bus
  /* verilator lint_on UNUSEDPARAM */

  localparam int unsigned Anchors = 32;  // Headers whose positions a front end can report
  localparam int unsigned IngressGranules = 2048;  // Each input's buffer for packet bodies
  localparam int unsigned LeanIngressGranules = 1024;
  localparam int unsigned OutputGranules = 4096;  // The buffer for records, outside the engine

  // A front end may add a sideband to each byte, such as how it looked on the wire. The engine
  // records it on request, and does not interpret it. Registers and records call it `codes`. Only
  // the narrow engine has it.
  localparam int unsigned SidebandBits = 16;
  localparam int unsigned GranulesWithSideband = 1 + SidebandBits / 8;  // For one granule of data

  // Sizes of records in granules, with their header.
  localparam int unsigned MaxRecord = 1 + MaxPacketBytes / GranuleBytes * GranulesWithSideband;
  localparam int unsigned LeanMaxRecord = 1 + MaxPacketBytes / GranuleBytes;
  localparam int unsigned ShortRecord = 2;  // A gap record or an end record

  // Cycles from a packet's last beat to the results of its comparisons.
  localparam int unsigned ComparatorLatency = 3;
  // Cycles from an event's words to the results of comparing one field with another.
  localparam int unsigned PairLatency = 3;

  typedef logic [63:0] time_t;  // Nanoseconds since arming
  typedef logic [7:0] errors_t;  // One bit for each error_e
  typedef logic [13:0] length_t;  // The size of a packet, in bytes
  typedef logic [$clog2(BeatBytes)-1:0] beat_count_t;  // The bytes of a last beat
  typedef logic [$clog2(BeatBytes):0] byte_count_t;  // Those of any beat
  typedef logic [$clog2(BeatWords)-1:0] beat_word_t;  // The number of a 32-bit word in its beat
  typedef logic [$bits(length_t)-$bits(beat_count_t)-1:0] beat_index_t;  // Of a beat in its event
  typedef logic [8*BeatBytes-1:0] beat_data_t;  // Its first byte is in bits 7:0
  typedef logic [BeatBytes-1:0] beat_mask_t;  // One bit for each byte of a beat
  typedef logic [10:0] granules_t;  // The size of a record, in granules
  typedef logic [43:0] window_t;  // The size of a segment's buffer, in granules
  typedef logic [59:0] position_t;  // Granules recorded since arming
  typedef logic [$clog2(OutputGranules):0] output_pointer_t;  // The low bits of a position
  typedef logic [$clog2(IngressGranules)-1:0] ingress_address_t;
  typedef logic [8*GranuleBytes-1:0] granule_t;  // Its first byte is in bits 7:0
  typedef granule_t [Banks-1:0] row_t;
  typedef logic [$clog2(Banks)-1:0] bank_t;
  typedef logic [$clog2(Banks):0] row_count_t;  // From 0 to Banks granules

  typedef struct packed {
    time_t ns;
    logic [TimeFractionBits-1:0] fraction;  // Of a nanosecond
  } fine_time_t;

  // One register access. Read data comes in the next cycle.
  typedef struct packed {
    logic write;
    logic read;
    logic [15:0] address;  // In bytes
    logic [31:0] data;     // To write
  } reg_request_t;

  ///////////////////////////////
  // What a front end delivers //
  ///////////////////////////////

  // BeatBytes bytes of an event. The last beat always holds fewer, with zeros after them. So in the
  // narrow engine an event of 32 bytes has two full beats and an empty one.
  typedef struct packed {
    logic first;
    logic last;
    logic discard;      // With `last`: forget this event. A later gap event must count it
    logic reversed;     // With `last`: the event has the other direction than its input
    logic carried;      // With `last`: it goes into the record's header, and is not interpreted
    beat_index_t index;
    length_t length;    // Bytes of the event, up to and including this beat
    kind_e kind;
    errors_t errors;    // Only those of the last beat are used
    time_t time_ns;     // When the event began
    beat_data_t data;
    logic [GranuleBytes-1:0][SidebandBits-1:0] sideband;
  } beat_t;

  // Tells the comparators where the headers are. Five fields have a bit for each header. The last
  // two have a bit for each byte of the beat, and are a run of ones from bit 0 up.
  //
  // Headers must begin on words. If they are two bytes off, `padded` makes the matcher see PadBytes
  // before the packet, which are not recorded. The other fields then describe the beat as the
  // matcher sees it: two bytes of the beat before, and all but two of this one. A last beat that
  // lacks only one or two bytes no longer fits, so it comes twice: first as a `preview`, and then
  // with the next index.
  typedef struct packed {
    logic padded;
    logic preview;               // Only the matcher takes this beat, which is not `last`
    logic [Anchors-1:0] begins;  // The header's first byte is in this beat
    // Bits 3 to 0 of the beat_word_t where it begins. The narrow engine ignores the first two.
    logic [Anchors-1:0] in_upper_granules;
    logic [Anchors-1:0] in_odd_granule;
    logic [Anchors-1:0] in_upper_half;
    logic [Anchors-1:0] in_odd_word;
    beat_mask_t in_packet;       // The byte comes before the end of the packet
    beat_mask_t in_payload;      // The byte comes before the end of the payload
  } layout_t;

  // Counts the events that a front end had no room for. It sends this as the data of a gap event.
  typedef struct packed {
    logic [11:0] others;  // Events that are not packets. The count saturates
    logic [19:0] packets;
  } loss_t;

  ///////////////////////
  // Inside the engine //
  ///////////////////////

  // A complete event, without its body. The body waits in an ingress buffer.
  typedef struct packed {
    kind_e kind;
    logic dir;
    logic source;  // The input whose buffer has its body
    logic carried;
    errors_t errors;
    length_t length;
    logic [BreakoutInputs-1:0] ext;  // The breakout inputs at its time. The merge fills them in
    // Its meaning depends on the kind:
    //   a packet    one result for each comparator
    //   KindGap     a loss_t
    //   KindEnd     a stop_reason_e
    //   KindInput   the new levels, as far as the merge
    //   KindOutput  an output_change_t
    logic [MaxComparators-1:0] detail;
    time_t time_ns;
  } event_t;

  // One word of a packet for each extractor: the word that the comparator of the same number tests.
  typedef logic [Extractors-1:0][31:0] words_t;

  // What the sequencer asks the recorder to do with an event.
  typedef struct packed {
    logic trigger;        // The event fires the trigger, and so is recorded even with `drop`
    logic drop;
    length_t kept_bytes;  // How much of the body to record
  } verdict_t;

  // The result of one step of the sequencer. It makes up to two records, both with the event's time
  // and breakout inputs.
  typedef struct packed {
    logic has_event;   // `verdict` and `evt` go to the recorder
    logic has_change;  // The step changed the output pins
    output_change_t change;
    verdict_t verdict;
    event_t evt;
  } step_t;

  // What admission needs to know of the record that an event would make.
  typedef struct packed {
    verdict_t verdict;
    logic packet;                       // The event is a data packet or a link packet
    logic with_sideband;                // Its sideband is recorded too
    logic is_gap;                       // It reports events that were lost before the merge
    logic is_end;                       // It asks for the run to end
    granules_t body;                    // Granules to record, without the header
    granules_t size;                    // Granules to record, with the header
    output_pointer_t body_and_reserve;  // `body`, plus the room that is kept for a trigger's record
  } candidate_t;

  // The state of admission.
  typedef enum logic [1:0] {
    SegmentNone,    // There is no run, or its last end record has been written
    SegmentOpen,    // Candidates are being decided
    SegmentClosing  // Writes a gap record if one is owed, and then the end record
  } segment_state_e;

  // What admission has decided in one cycle. At most one of the first five is set.
  typedef struct packed {
    logic record;  // Record the candidate
    logic drop;  // Discard it, as the sequencer asked
    logic lose;  // Discard it, and count it in the next gap record
    logic write_gap;
    logic write_end;
    logic trigger;  // With `record`: this is the segment's trigger
    logic take_time;  // A gap record or an end record that follows gets this candidate's time
    stop_reason_e stop_reason;  // With `write_end`. It is StopReasonNone if a segment follows
  } decision_t;

  // A command to the copier: write a record, free an event's body, or both.
  typedef struct packed {
    granules_t granules;       // To write, with the header
    logic source;              // The input whose buffer has the body
    granules_t free_granules;  // To free in that buffer
    logic has_inline_body;     // The body is `inline_body`, and is not in an ingress buffer
    record_header_t header;
    granule_t inline_body;
  } copy_t;

  // The first `count` bytes of a beat.
  function automatic beat_mask_t mask_of(input beat_count_t count);
    return ~({BeatBytes{1'b1}} << count);
  endfunction

  // The length of a run of ones from bit 0 up. It encodes the place of the first zero, which
  // takes fewer levels of logic than adding up the ones.
  function automatic byte_count_t run_length(input beat_mask_t run);
    // Row b has a one in each place whose number has bit b.
    localparam logic [5:0][63:0] HasBit = {
      64'hFFFFFFFF00000000, {2{32'hFFFF0000}}, {4{16'hFF00}}, {8{8'hF0}}, {16{4'hC}}, {32{2'b10}}
    };
    beat_mask_t first_zero;
    beat_count_t place;
    first_zero = ~run & {run[BeatBytes-2:0], 1'b1};
    for (int b = 0; b < $bits(place); b++) place[b] = (first_zero & beat_mask_t'(HasBit[b])) != '0;
    return {run[BeatBytes-1], place};
  endfunction

  // An event's length, up to the end of its full beat with this index.
  function automatic length_t length_after(input beat_index_t index);
    return {index + 1'b1, beat_count_t'(0)};
  endfunction

  function automatic logic is_packet(input kind_e kind);
    return kind == KindDataPacket || kind == KindLinkPacket;
  endfunction

  // Whether events of this kind come from one direction of the link.
  function automatic logic has_direction(input kind_e kind);
    return kind <= KindLinkState;
  endfunction

  function automatic granules_t body_granules(input length_t length, input logic with_sideband);
    granules_t data;
    data = granules_t'((length + length_t'(GranuleBytes - 1)) / length_t'(GranuleBytes));
    return with_sideband ? data * granules_t'(GranulesWithSideband) : data;
  endfunction

  // The smaller of the two, except that a limit of 0 means no limit.
  function automatic length_t truncate(input length_t length, input length_t limit);
    return limit != '0 && limit < length ? limit : length;
  endfunction
endpackage
