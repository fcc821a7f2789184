// Fills in a beat's bytes, by looking up each of its codes in a ROM. It takes two cycles.
//
// The codes stay in the beat, as its sideband, which the engine can record. Up to here only they
// travel, which saves two fifths of every buffer and multiplexer on the way.
module ib_byte_decoder
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic  valid_i,
    input beat_t beat_i,

    output logic  valid_o,
    output beat_t beat_o,
    output logic  busy_o    // A beat is still here
);
  raw_code_t [GranuleBytes-1:0] codes;
  granule_t decoded;  // The bytes of beat_q

  assign codes = beat_i.sideband;

  for (genvar slot = 0; slot < GranuleBytes / SlotBytes; slot++) begin : g_slot
    localparam int unsigned At = SlotBytes * slot;

    // The codes after an event's end are zero, and so are the bytes that those stand for.
    rom #(
        .Ports   (SlotBytes),
        .Contents(CodeBytes)
    ) u_bytes (
        .clk_i,
        .read_i   (valid_i),
        .address_i({codes[At+3].code, codes[At+2].code, codes[At+1].code, codes[At].code}),
        .data_o   (decoded[8*At+:8*SlotBytes])
    );
  end

  beat_t beat_q;
  logic valid_q;

  always_ff @(posedge clk_i) begin
    if (valid_q) begin
      beat_o <= beat_q;
      beat_o.data <= decoded;
      if (!is_packet(beat_q.kind)) begin
        beat_o.data[8*SlotBytes-1:0] <= unpack_body(beat_q.sideband[SlotBytes-1:0]);
      end
    end
    // The CRC check and the engine rely on zeros after an event's end.
    assert (rst_i || !valid_o || !beat_o.last || beat_o.data >> 8 * beat_o.length[3:0] == '0);
    if (valid_i) beat_q <= beat_i;
    valid_o <= !rst_i && valid_q;
    valid_q <= !rst_i && valid_i;
  end

  assign busy_o = valid_q || valid_o;
endmodule
