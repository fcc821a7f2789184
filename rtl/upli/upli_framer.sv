// Hands the engine one direction's frames of a sampled cycle: beats first, then credit returns.
module upli_framer
  import hw_pkg::*, engine_pkg::*, upli_spec_pkg::*, upli_pkg::*;
#(
    parameter logic Dir = 1'b0
) (
    input logic clk_i,
    input logic rst_i,

    input  logic    head_valid_i,
    input  queued_t head_i,
    output logic    finished_o,    // Nothing of head_i is left to send
    input  logic    pop_i,

    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o
);
  localparam int unsigned FrameGranules = FrameBytes / GranuleBytes;
  localparam int unsigned DataGranules = DataBytes / GranuleBytes;
  // The slot whose beats carry data: originator data, or read responses.
  localparam int unsigned DataSlot = Dir ? 0 : 1;

  slots_t sent_q, left, slot;
  logic [2:0] index_q;
  logic is_gap;

  // Direction 0 sends a gap, as its first slot.
  assign is_gap = head_i.loss != '0;
  assign left = (is_gap ? slots_t'(!Dir) : valid_slots(Dir, head_i.sample.wires)) & ~sent_q;
  assign slot = left & -left;
  assign finished_o = left == '0;

  function automatic frame_t frame_of(input sample_t from);
    frame_t frame;
    logic [$clog2(Ports)-1:0] port;
    port = '0;
    for (int i = BeatSlots; i < Slots; i++) begin
      if (slot[i]) port = $clog2(Ports)'(i - BeatSlots);
    end
    case ({Dir, slot[BeatSlots+:Ports] != '0, slot[BeatSlots-1:0]})
      4'b0001: frame = request_frame(from.wires, from.known, from.unknown);
      4'b0010: frame = orig_data_frame(from.wires, from.known, from.unknown);
      4'b0100: frame = read_response_credit_frame(from.wires, from.known, from.unknown, port);
      4'b0000: frame = write_response_credit_frame(from.wires, from.known, from.unknown, port);
      4'b1001: frame = read_response_frame(from.wires, from.known, from.unknown);
      4'b1010: frame = write_response_frame(from.wires, from.known, from.unknown);
      4'b1100: frame = request_credit_frame(from.wires, from.known, from.unknown, port);
      default: frame = orig_data_credit_frame(from.wires, from.known, from.unknown, port);
    endcase
    frame.cycle = from.cycle;
    return frame;
  endfunction

  function automatic layout_t layout_of(input logic [OptionalFields-1:0] present,
                                        input logic has_data, input logic last);
    layout_t layout;
    layout = '0;
    if (index_q == '0) begin
      layout.begins[FrameAnchor] = 1'b1;
      layout.begins[UpliAnchor]  = 1'b1;
      for (int i = 0; i < OptionalFields; i++) layout.begins[FieldAnchors[i]] = present[i];
    end
    layout.begins[PayloadAnchor] = has_data && 32'(index_q) == FrameGranules;
    layout.in_packet = {GranuleBytes{!last}};
    layout.in_payload = {GranuleBytes{!last && 32'(index_q) >= FrameGranules}};
    return layout;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (rst_i || pop_i) begin
      sent_q  <= '0;
      index_q <= '0;
    end else if (head_valid_i && !finished_o && ready_i) begin
      frame_t frame;
      logic [8*DataBytes-1:0] data;
      logic [FrameGranules+DataGranules-1:0][8*GranuleBytes-1:0] granules;
      logic has_data, last;
      frame = frame_of(head_i.sample);
      data = Dir ? head_i.sample.wires.read_response_data : head_i.sample.wires.orig_data_data;
      has_data = slot[DataSlot] &&
          (Dir ? head_i.sample.known.read_response_data : head_i.sample.known.orig_data_data);
      granules[FrameGranules+:DataGranules] = data;
      for (int i = 0; i < FrameBytes; i++) begin
        granules[i/GranuleBytes][8*(i%GranuleBytes)+:8] = frame[8*(FrameBytes-1-i)+:8];
      end
      // Frames are whole granules, so their last beat is empty.
      last = is_gap || 32'(index_q) == FrameGranules + (has_data ? DataGranules : 0);

      valid_o <= 1'b1;
      beat_o <= '{
          first: index_q == '0,
          last: last,
          discard: 1'b0,
          index: 9'(index_q),
          length: (length_t'(index_q) + length_t'(!last)) * length_t'(GranuleBytes),
          kind: is_gap ? KindGap : frame.credit ? KindLinkPacket : KindDataPacket,
          errors: errors_t'(frame.unknown && !is_gap) << ErrorCode,
          time_ns: head_i.time_ns,
          data: is_gap ? granule_t'(head_i.loss) : last ? '0 : granules[index_q],
          sideband: '0
      };
      layout_o <= layout_of(frame.present[OptionalFields-1:0], has_data, last);
      index_q <= last ? '0 : index_q + 1'b1;
      if (last) sent_q <= sent_q | slot;
    end
  end
endmodule
