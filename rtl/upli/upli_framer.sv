// Sends the engine one direction's frames of the sample at the head of the queue.
//
// The frames go out in the order of slots_t, one beat of 16 bytes in each cycle in which the engine
// is ready. The engine wants a last beat that is not full, so each frame ends with an empty one:
//
//   index_q            0       1       2      3     4     5     6
//   without data       header  header  empty
//   with data          header  header  data   data  data  data  empty
//   a gap              loss
//
// Signals that a user has added make one more beat, after the header.
//
// Both directions work on the same sample, which is popped when both have sent all their frames.
module upli_framer
  import hw_pkg::*, engine_pkg::*, upli_spec_pkg::*, upli_pkg::*;
#(
    parameter logic Dir = 1'b0
) (
    input logic clk_i,
    input logic rst_i,

    input  logic    head_valid_i,
    input  queued_t head_i,
    output logic    head_sent_o,   // This direction has nothing of head_i left to send
    input  logic    head_pop_i,

    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o
);
  localparam int unsigned HeaderBeats = FrameBytes / GranuleBytes;
  localparam int unsigned DataBeats = DataBytes / GranuleBytes;

  logic is_gap;
  slots_t sent_q;  // The frames of head_i that have gone out
  slots_t unsent;
  slots_t slot;  // The frame that is going out: the lowest bit of `unsent`
  logic [2:0] index_q;  // Of the next beat of that frame

  // Only direction 0 reports a gap, in place of its first slot.
  assign is_gap = head_i.loss != '0;
  assign unsent = (is_gap ? slots_t'(!Dir) : valid_slots(Dir, head_i.sample.wires)) & ~sent_q;
  assign slot = unsent & -unsent;
  assign head_sent_o = unsent == '0;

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

  // Each optional field has an anchor, which begins at byte 0 if the frame has that field.
  function automatic layout_t layout_of(input logic [OptionalFields-1:0] present,
                                        input logic has_added, input logic has_data,
                                        input logic last);
    layout_t layout;
    layout = '0;
    if (index_q == '0) begin
      layout.begins[FrameAnchor] = 1'b1;
      layout.begins[UpliAnchor]  = 1'b1;
      for (int i = 0; i < OptionalFields; i++) layout.begins[FieldAnchors[i]] = present[i];
    end
    layout.begins[AddedAnchor] = has_added && 32'(index_q) == HeaderBeats;
    layout.begins[PayloadAnchor] = has_data && 32'(index_q) == HeaderBeats + 32'(has_added);
    layout.in_packet = {GranuleBytes{!last}};
    layout.in_payload = {GranuleBytes{!last && 32'(index_q) >= HeaderBeats}};
    return layout;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (rst_i || head_pop_i) begin
      sent_q  <= '0;
      index_q <= '0;
    end else if (head_valid_i && !head_sent_o && ready_i) begin
      frame_t header;
      granule_t [HeaderBeats+DataBeats-1:0] beats;
      logic [GranuleBytes-1:0][7:0] added;
      granule_t data;
      logic has_added;
      logic has_data;
      logic last;

      // The header is stored with its highest byte first.
      header = header_of(head_i.sample);
      for (int i = 0; i < FrameBytes; i++) begin
        beats[i/GranuleBytes][8*(i%GranuleBytes)+:8] = header[8*(FrameBytes-1-i)+:8];
      end
      // Only originator data and read responses have data, and only if those wires are connected.
      if (!Dir) begin
        has_data = slot.beats[1] && head_i.sample.known.orig_data_data;
        beats[HeaderBeats+:DataBeats] = head_i.sample.wires.orig_data_data;
      end else begin
        has_data = slot.beats[0] && head_i.sample.known.read_response_data;
        beats[HeaderBeats+:DataBeats] = head_i.sample.wires.read_response_data;
      end
      has_added = 32'(header.version) == AddedVersion;
      added = added_of(head_i.sample.wires);
      data = beats[32'(index_q)-32'(has_added && 32'(index_q) > HeaderBeats)];
      if (has_added && 32'(index_q) == HeaderBeats) begin
        for (int i = 0; i < GranuleBytes; i++) data[8*i+:8] = added[GranuleBytes-1-i];
      end
      last = is_gap || 32'(index_q) == HeaderBeats + 32'(has_added) + (has_data ? DataBeats : 0);

      valid_o <= 1'b1;
      beat_o <= '{
          first: index_q == '0,
          last: last,
          index: beat_index_t'(index_q),
          length: (length_t'(index_q) + length_t'(!last)) * length_t'(GranuleBytes),
          kind: is_gap ? KindGap : header.credit ? KindLinkPacket : KindDataPacket,
          errors: errors_t'(header.unknown && !is_gap) << ErrorCode,
          time_ns: head_i.time_ns,
          data: is_gap ? granule_t'(head_i.loss) : last ? '0 : data,
          default: '0
      };
      layout_o <= layout_of(header.present[OptionalFields-1:0], has_added, has_data, last);
      index_q <= last ? '0 : index_q + 1'b1;
      if (last) sent_q <= sent_q | slot;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      // The head is popped only after its last frame, and does not go away in the middle of one.
      assert (!head_pop_i || (head_sent_o && index_q == '0));
      assert (index_q == '0 || (head_valid_i && !head_sent_o));
    end
  end
endmodule
