// Checks each packet's length and CRCs, and tells the engine where its headers are.
//
//   Cycle 1   parsed_q   Has the beat, and ib_parser has read its headers.
//   Cycle 2   summed_q   Has the beat and its layout, and both CRC registers include it.
//   Cycle 3   beat_o     Has the CRC errors, which mean something only in a packet's last beat.
//
// The VCRC covers all of a packet, and a link packet's LPCRC is checked in the same way. The ICRC
// covers only what no switch may change, so it gets the beat with the other bits masked.
module ib_checker
  import hw_pkg::*, engine_pkg::*, ib_spec_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic  valid_i,
    input beat_t beat_i,

    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o,
    output logic    busy_o     // A beat is still here
);
  logic parsed_valid_q;
  beat_t parsed_q;
  // From the parser, whose ports say what these mean.
  logic [Headers-1:0] present;
  header_word_t [Headers-1:0] word;
  length_t payload_end;
  beat_data_t invariant;
  logic has_icrc;
  logic bad_length;

  logic summed_valid_q;
  beat_t summed_q;
  layout_t summed_layout_q;
  logic summed_has_icrc_q;
  logic vcrc_good;
  logic icrc_good;

  ib_parser u_parser (
      .clk_i,
      .valid_i,
      .first_i      (beat_i.first),
      .last_i       (beat_i.last),
      .index_i      (beat_i.index),
      .kind_i       (beat_i.kind),
      .length_i     (beat_i.length),
      .data_i       (beat_i.data),
      .present_o    (present),
      .word_o       (word),
      .payload_end_o(payload_end),
      .invariant_o  (invariant),
      .has_icrc_o   (has_icrc),
      .bad_length_o (bad_length)
  );

  crc_step #(
      .Width(8 * VcrcBytes),
      .Polynomial(16'(VcrcPolynomial)),
      .Bytes(BeatBytes)
  ) u_vcrc (
      .clk_i,
      .valid_i(parsed_valid_q),
      .first_i(parsed_q.first),
      .data_i (parsed_q.data),
      .count_i(beat_count_t'(parsed_q.length)),
      .good_o (vcrc_good)
  );

  crc_step #(
      .Width(8 * IcrcBytes),
      .Polynomial(IcrcPolynomial),
      .Bytes(BeatBytes)
  ) u_icrc (
      .clk_i,
      .valid_i(parsed_valid_q),
      .first_i(parsed_q.first),
      .data_i (invariant),
      .count_i({beat_word_t'(parsed_q.length >> 2), 2'b0}),
      .good_o (icrc_good)
  );

  // The bytes of the parsed beat that lie before an offset in the packet.
  function automatic beat_mask_t bytes_before(input length_t offset);
    beat_index_t index;
    beat_count_t count;
    {index, count} = offset;
    if (index == parsed_q.index) return mask_of(count);
    return index > parsed_q.index ? '1 : '0;
  endfunction

  function automatic errors_t crc_errors();
    if (summed_q.kind == KindLinkPacket) return vcrc_good ? '0 : error_bit(ErrorLpcrc);
    if (summed_q.kind != KindDataPacket) return '0;
    return (vcrc_good ? '0 : error_bit(ErrorVcrc)) |
        (icrc_good || !summed_has_icrc_q ? '0 : error_bit(ErrorIcrc));
  endfunction

  always_ff @(posedge clk_i) begin
    if (summed_valid_q) begin
      beat_o <= summed_q;
      beat_o.errors <= summed_q.errors | crc_errors();
      layout_o <= summed_layout_q;
    end
    if (parsed_valid_q) begin
      beat_mask_t in_packet;
      layout_t layout;
      in_packet = parsed_q.last ? mask_of(beat_count_t'(parsed_q.length)) : '1;
      summed_q <= parsed_q;
      if (bad_length) summed_q.errors <= parsed_q.errors | error_bit(ErrorLength);
      summed_has_icrc_q <= has_icrc;
      layout = '{in_packet: in_packet, in_payload: in_packet & bytes_before(payload_end),
                 default: '0};
      // All headers start in the first few beats.
      if (32'(parsed_q.index) < 2 ** $bits(header_word_t) / BeatWords) begin
        for (int a = 0; a < Headers; a++) begin
          layout.begins[a] = present[a] &&
              word[a] >> $bits(beat_word_t) == header_word_t'(parsed_q.index);
        end
      end
      for (int a = 0; a < Headers; a++) begin
        {layout.in_upper_half[a], layout.in_odd_word[a]} = word[a][1:0];
        if (IsWide) {layout.in_upper_granules[a], layout.in_odd_granule[a]} = word[a][3:2];
      end
      summed_layout_q <= layout;
    end
    // Beats come in order: each is an event's first exactly if the one before was a last.
    assert (rst_i || !valid_i || !parsed_valid_q || beat_i.first == parsed_q.last);
    assert (rst_i || !valid_i || 32'(beat_i.length) <= MaxPacketBytes);
    if (valid_i) parsed_q <= beat_i;
    valid_o <= !rst_i && summed_valid_q;
    summed_valid_q <= !rst_i && parsed_valid_q;
    parsed_valid_q <= !rst_i && valid_i;
  end

  assign busy_o = parsed_valid_q || summed_valid_q || valid_o;
endmodule
