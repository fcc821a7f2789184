// The types that pass between the stages of the Ethernet receiver.
//
// A block is 64b/66b's unit: a sync header and eight bytes. A word is two blocks in the order in
// which they were sent, and a step is a cycle that has a word. A quad is four bytes. In all of
// them, what came first on the wire is lowest.
package eth_pkg;
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*;

  localparam int unsigned WordBlocks = 2;
  /* verilator lint_off UNUSEDPARAM */
  localparam int unsigned LaneBits = WordBits / Lanes;  // Of each of four lanes, in a clock
  /* verilator lint_on UNUSEDPARAM */

  // The numbers are those of a link state's `rate`.
  typedef enum logic [1:0] {
    SpeedNone,
    Speed10G,
    Speed25G,
    Speed40G
  } speed_e;

  typedef logic [Lanes-1:0] lane_mask_t;
  typedef logic [$clog2(Lanes)-1:0] lane_t;
  typedef logic [$clog2(MarkerInterval)-1:0] marker_offset_t;  // Blocks since a lane's last marker

  typedef struct packed {
    logic [BlockBytes-1:0][7:0] bytes;
    logic [1:0] sync;
  } block_t;

  typedef struct packed {
    logic locked;        // Otherwise the blocks mean nothing
    logic is_markers;    // The word takes its time on the link, and has no blocks
    logic parity_error;  // A lane's marker has shown one since the word before
    block_t [WordBlocks-1:0] blocks;
  } scrambled_word_t;

  typedef enum logic [2:0] {
    BlockData,
    BlockIdle,       // Also an ordered set
    BlockStart,      // The frame's first byte is the first of the next block
    BlockLateStart,  // It is the fifth of the next block
    BlockTerminate,
    BlockBad
  } block_type_e;

  typedef struct packed {
    block_type_e block_type;
    logic [2:0] count;  // The frame's bytes in a terminate block
    logic bad_preamble;  // In a start block
    logic [BlockBytes-1:0][7:0] bytes;  // A terminate block has them from byte 0 on too
  } decoded_block_t;

  typedef struct packed {
    logic locked;
    logic is_markers;
    logic parity_error;
    logic local_fault;  // One of the blocks has that ordered set
    logic remote_fault;
    decoded_block_t [WordBlocks-1:0] blocks;
  } decoded_word_t;

  // A word has bytes of one frame at most. They include the FCS.
  typedef struct packed {
    logic begins;
    logic [1:0] first_quad;  // With `begins`
    logic ends;
    logic [3:0] end_byte;    // With `ends`: the bytes of the word before the frame's end
    logic cuts_frame;        // The frame that begins has cut another one off
    errors_t errors;         // Of the frame
    errors_t line_errors;    // Outside frames
    granule_t data;
  } framed_word_t;

  // What a MAC gives in one cycle, as an AXI4-Stream without a `ready`. Frames have no FCS.
  typedef struct packed {
    logic valid;
    logic last;
    logic bad;         // With `last`: the MAC has found an error
    beat_mask_t keep;  // With `last`: a run of ones from bit 0 up
    beat_data_t data;
  } mac_word_t;

  // The parser counts quads as the matcher sees them, with PadBytes before the frame.
  typedef logic [5:0] quad_t;
  typedef logic [16:0] padded_length_t;  // An IP header may claim more than any frame has

  typedef enum logic [2:0] {
    NetworkOther,
    NetworkIpv4,
    NetworkIpv6,
    NetworkGrh,
    NetworkMacControl
  } network_e;

  typedef struct packed {
    logic has_length;  // In place of the first Ethertype
    logic [MostTags-1:0] has_tag;
    logic [MostTags-1:0] is_service_tag;
    network_e network;
    quad_t network_quad;
  } link_headers_t;

  typedef struct packed {
    logic has_udp;
    quad_t udp_quad;
    quad_t bth_quad;             // If the packet turns out to be RoCE
    padded_length_t packet_end;  // By the IP header or the GRH. All ones until that has been seen
  } network_headers_t;

  typedef struct packed {
    logic is_roce;
    logic has_bth;  // Its first quad has been seen, and the next three members are valid
    logic [7:0] opcode;
    logic [1:0] pad_count;
    logic to_mad_qp;
  } transport_headers_t;

  // What is known of a frame, up to and including a beat.
  typedef struct packed {
    link_headers_t link;
    network_headers_t network;
    transport_headers_t transport;
  } headers_t;

  // A beat_t without what Ethernet does not use.
  typedef struct packed {
    logic first;
    logic last;
    logic preview;  // See layout_t
    logic discard;  // With `last`: the frame is to be counted as lost
    kind_e kind;
    beat_index_t index;
    length_t length;
    errors_t errors;
    logic [8*PadBytes-1:0] carried;  // The last bytes of the beat before. eth_parser fills them in
    time_t time_ns;
    beat_data_t data;
  } frame_beat_t;

  function automatic errors_t error_bit(input error_e error);
    return errors_t'(1) << error;
  endfunction

  function automatic beat_data_t first_bytes(input beat_data_t data, input beat_count_t count);
    return data & ~({$bits(beat_data_t){1'b1}} << {count, 3'b0});
  endfunction

  // The beat as the matcher sees it.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic beat_data_t padded_data(input frame_beat_t beat);
    return beat_data_t'({beat.data, beat.carried});
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic is_in_beat(input quad_t quad, input beat_index_t index);
    return index == beat_index_t'(quad) >> $bits(beat_word_t);
  endfunction
endpackage
