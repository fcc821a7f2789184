// Sends the engine one direction's frames of the sample at the head of the queue.
//
// The frames go out in the order of slots_t, one beat in each cycle in which the engine is ready. A
// beat has one granule of a frame, or four in the wide engine. The last beat must not be full, so
// it may be empty.
//
//   granule        0       1       2      3     4     5
//   without data   header  header
//   with data      header  header  data   data  data  data
//   a gap          loss, which does not count as its length
//
// Signals that a user has added make one more granule, after the header.
//
// Both directions work on the same sample, which is popped as the last of their beats is sent.
module upli_framer
  import hw_pkg::*, engine_pkg::*, upli_spec_pkg::*, upli_pkg::*;
#(
    parameter logic Dir = 1'b0
) (
    input logic clk_i,
    input logic rst_i,

    input  logic    head_valid_i,
    input  queued_t head_i,
    output logic    head_sent_o,   // After this cycle, this direction has nothing of head_i left
    input  logic    head_pop_i,

    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o
);
  localparam int unsigned HeaderGranules = FrameBytes / GranuleBytes;
  localparam int unsigned DataGranules = DataBytes / GranuleBytes;

  // The number of a granule in its frame.
  typedef logic [$clog2(HeaderGranules+DataGranules+2)-1:0] place_t;

  logic is_gap;
  slots_t sent_q;  // The frames of head_i that have gone out
  slots_t unsent;
  slots_t slot;  // The frame that is going out: the lowest bit of `unsent`
  logic has_added;  // That frame has added signals
  logic has_data;
  place_t payload_at;
  place_t granules;  // Its size
  place_t index_q;  // Of its next beat
  logic sends;
  logic last;

  // Only direction 0 reports a gap, in place of its first slot.
  assign is_gap = head_i.loss != '0;
  assign unsent = (is_gap ? slots_t'(!Dir) : valid_slots(Dir, head_i.sample.wires)) & ~sent_q;
  assign slot = unsent & -unsent;
  assign payload_at = place_t'(HeaderGranules) + place_t'(has_added);
  assign granules = is_gap ? '0 : payload_at + (has_data ? place_t'(DataGranules) : '0);
  assign last = index_q == granules / place_t'(BeatGranules);
  assign sends = head_valid_i && unsent != '0 && ready_i;
  assign head_sent_o = unsent == '0 || (sends && last && unsent == slot);

  // Only originator data and read responses have data, and only if those wires are connected.
  assign has_data = !Dir ? slot.beats[1] && head_i.sample.known.orig_data_data :
      slot.beats[0] && head_i.sample.known.read_response_data;
  assign has_added = (slot.beats & (!Dir ?
      {head_i.sample.known.orig_data_added, head_i.sample.known.request_added} :
      {head_i.sample.known.write_response_added, head_i.sample.known.read_response_added})) != '0;

  // The header of the frame in `slot`.
  function automatic frame_t header_of(input sample_t s);
    frame_t header;
    logic [$clog2(Ports)-1:0] port;
    port = '0;
    for (int i = 0; i < Ports; i++) begin
      if (slot.credits[0][i] || slot.credits[1][i]) port = $clog2(Ports)'(i);
    end
    if (!Dir) begin
      if (slot.beats[0]) header = request_frame(s.wires, s.known, s.unknown);
      else if (slot.beats[1]) header = orig_data_frame(s.wires, s.known, s.unknown);
      else if (|slot.credits[0])
        header = read_response_credit_frame(s.wires, s.known, s.unknown, port);
      else header = write_response_credit_frame(s.wires, s.known, s.unknown, port);
    end else begin
      if (slot.beats[0]) header = read_response_frame(s.wires, s.known, s.unknown);
      else if (slot.beats[1]) header = write_response_frame(s.wires, s.known, s.unknown);
      else if (|slot.credits[0]) header = request_credit_frame(s.wires, s.known, s.unknown, port);
      else header = orig_data_credit_frame(s.wires, s.known, s.unknown, port);
    end
    header.cycle = s.cycle;
    return header;
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic granule_t added_of(input wires_t wires);
    if (!Dir) return slot.beats[0] ? wires.request_added : wires.orig_data_added;
    return slot.beats[0] ? wires.read_response_added : wires.write_response_added;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // The granules of the frame in `slot`. The header and the added signals are stored with their
  // highest byte first.
  function automatic granule_t granule_of(input frame_t header, input place_t place);
    granule_t [DataGranules-1:0] data;
    granule_t [HeaderGranules:0] head;
    logic [GranuleBytes-1:0][7:0] bytes;
    granule_t granule;
    data = !Dir ? head_i.sample.wires.orig_data_data : head_i.sample.wires.read_response_data;
    if (place >= granules) return '0;
    if (place >= payload_at) return data[$clog2(DataGranules)'(place-payload_at)];
    head  = {header, added_of(head_i.sample.wires)};
    bytes = head[HeaderGranules-32'(place)];
    for (int i = 0; i < GranuleBytes; i++) granule[8*i+:8] = bytes[GranuleBytes-1-i];
    return granule;
  endfunction

  // Each optional field has an anchor, which begins at byte 0 if the frame has that field.
  function automatic layout_t layout_of(input logic [OptionalFields-1:0] present);
    layout_t layout;
    layout = '0;
    if (index_q == '0) begin
      layout.begins[FrameAnchor] = 1'b1;
      layout.begins[UpliAnchor]  = 1'b1;
      for (int i = 0; i < OptionalFields; i++) layout.begins[FieldAnchors[i]] = present[i];
    end
    layout.begins[AddedAnchor] = has_added && 32'(index_q) == HeaderGranules / BeatGranules;
    layout.begins[PayloadAnchor] = has_data && index_q == payload_at / place_t'(BeatGranules);
    {layout.in_upper_granules[AddedAnchor], layout.in_odd_granule[AddedAnchor]} =
        2'(HeaderGranules % BeatGranules);
    {layout.in_upper_granules[PayloadAnchor], layout.in_odd_granule[PayloadAnchor]} =
        2'(32'(payload_at) % BeatGranules);
    layout.in_packet = last ? mask_of(beat_count_t'(GranuleBytes * granules)) : '1;
    layout.in_payload = layout.in_packet;
    return layout;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= sends && !rst_i;
    if (sends) begin
      frame_t header;
      granule_t [BeatGranules-1:0] data;
      header = header_of(head_i.sample);
      for (int i = 0; i < BeatGranules; i++) begin
        data[i] = granule_of(header, place_t'(BeatGranules * index_q + i));
      end
      if (is_gap) data[0] = granule_t'(head_i.loss);

      beat_o <= '{
          first: index_q == '0,
          last: last,
          index: beat_index_t'(index_q),
          length: last ? length_t'(GranuleBytes * granules) : length_after(beat_index_t'(index_q)),
          kind: is_gap ? KindGap : header.credit ? KindLinkPacket : KindDataPacket,
          errors: errors_t'(header.unknown && !is_gap) << ErrorCode,
          time_ns: head_i.time_ns,
          data: data,
          default: '0
      };
      layout_o <= layout_of(header.present[OptionalFields-1:0]);
      index_q <= last ? '0 : index_q + 1'b1;
      if (last) sent_q <= sent_q | slot;

      assert (rst_i || is_gap || has_added == (32'(header.version) == AddedVersion));
    end
    if (rst_i || head_pop_i) {sent_q, index_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      // The head is popped only after its last frame, and does not go away in the middle of one.
      assert (!head_pop_i || head_sent_o);
      assert (index_q == '0 || (head_valid_i && unsent != '0));
    end
  end
endmodule
