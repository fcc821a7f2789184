// Tells the engine where a frame's headers are, and checks the length and the ICRC of RoCE.
//
//   Cycle 1   masked_q   Has the beat and its layout, and invariant_q has it as the ICRC sees it.
//   Cycle 2   summed_q   The CRC register includes it.
//   Cycle 3   beat_o     Has the errors, which mean something only in a frame's last beat.
//
// The ICRC covers eight bytes of ones, and then the packet from its IP header or GRH on. Four of
// the ones cancel the register's start value. So the register gets ones in the frame's first quad
// and in the quad before the packet, and zeros in between, which leave it at zero.
module eth_checker
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic        valid_i,
    input frame_beat_t beat_i,
    input headers_t    headers_i,

    output logic        valid_o,
    output frame_beat_t beat_o,
    output layout_t     layout_o,
    output logic        busy_o
);
  import ib_spec_pkg::*;

  localparam quad_t AfterEth = quad_t'((PadBytes + EthBytes) / 4);
  localparam int unsigned HeaderBeats = 2 ** $bits(quad_t) / BeatWords;  // None begins after these

  logic masked_valid_q;
  frame_beat_t masked_q;
  layout_t masked_layout_q;
  logic masked_has_icrc_q;
  logic in_icrc_q;  // The ICRC's last beat is this one or a later one
  beat_count_t icrc_count_q;  // The bytes in that last beat
  beat_data_t invariant_q;

  logic summed_valid_q;
  frame_beat_t summed_q;
  layout_t summed_layout_q;
  logic summed_has_icrc_q;
  logic icrc_good;

  assign busy_o = masked_valid_q || summed_valid_q || valid_o;

  crc_step #(
      .Width(8 * IcrcBytes),
      .Polynomial(IcrcPolynomial),
      .Bytes(BeatBytes)
  ) u_icrc (
      .clk_i,
      .valid_i(masked_valid_q && in_icrc_q),
      .first_i(masked_q.first),
      .data_i (invariant_q),
      .count_i(icrc_count_q),
      .good_o (icrc_good)
  );

  // The index of the padded beat that has the byte at an offset.
  function automatic padded_length_t beat_of(input padded_length_t offset);
    return offset >> $bits(beat_count_t);
  endfunction

  // The bytes of the padded beat that lie before an offset.
  function automatic beat_mask_t bytes_before(input padded_length_t offset);
    if (beat_of(offset) == padded_length_t'(beat_i.index)) return mask_of(beat_count_t'(offset));
    return beat_of(offset) > padded_length_t'(beat_i.index) ? '1 : '0;
  endfunction

  function automatic layout_t place_headers();
    logic [Anchors-1:0] present;
    quad_t [Anchors-1:0] quads;
    logic [MostTags-1:0] vlan_tags, service_tags;
    opcode_layout_t extended;
    logic has_bth;
    layout_t layout;
    {present, quads, layout} = '0;

    present[AnchorFrame] = 1'b1;
    present[AnchorEthType] = !headers_i.link.has_length;
    present[AnchorEthLength] = headers_i.link.has_length;
    {quads[AnchorEthType], quads[AnchorEthLength]} = {2{AfterEth - 1'b1}};
    service_tags = headers_i.link.has_tag & headers_i.link.is_service_tag;
    vlan_tags = headers_i.link.has_tag & ~service_tags;
    present[AnchorVlan] = vlan_tags != '0;
    quads[AnchorVlan] = AfterEth + quad_t'(!vlan_tags[0]);
    present[AnchorInnerVlan] = vlan_tags == '1;
    quads[AnchorInnerVlan] = AfterEth + 1'b1;
    present[AnchorIeee8021ad] = service_tags != '0;
    quads[AnchorIeee8021ad] = AfterEth + quad_t'(!service_tags[0]);

    present[AnchorIp] = headers_i.link.network == NetworkIpv4;
    present[AnchorIpv6] = headers_i.link.network == NetworkIpv6;
    present[AnchorGrh] = headers_i.link.network == NetworkGrh;
    present[AnchorMacc] = headers_i.link.network == NetworkMacControl;
    {quads[AnchorIp], quads[AnchorIpv6], quads[AnchorGrh], quads[AnchorMacc]} =
        {4{headers_i.link.network_quad}};
    present[AnchorUdp] = headers_i.network.has_udp;
    quads[AnchorUdp] = headers_i.network.udp_quad;

    has_bth = headers_i.transport.is_roce && headers_i.transport.has_bth;
    extended = opcode_layout(headers_i.transport.opcode);
    for (int anchor = 0; anchor < Headers; anchor++) begin
      if (IsExtended[anchor] || anchor == AnchorPayload) begin
        present[anchor] = has_bth && (extended.has_header[anchor] || anchor == AnchorPayload);
        quads[anchor] = headers_i.network.bth_quad + quad_t'(BthBytes / 4) +
            quad_t'(extended.words_after_bth[anchor]);
      end
    end
    present[AnchorBth] = has_bth;
    quads[AnchorBth] = headers_i.network.bth_quad;
    present[AnchorMad] = has_bth && headers_i.transport.to_mad_qp &&
        carries_mads(headers_i.transport.opcode);
    quads[AnchorMad] = quads[AnchorPayload];

    for (int anchor = 0; anchor < Anchors; anchor++) begin
      layout.begins[anchor] = present[anchor] && is_in_beat(quads[anchor], beat_i.index);
      {layout.in_upper_half[anchor], layout.in_odd_word[anchor]} = quads[anchor][1:0];
      if (IsWide) begin
        {layout.in_upper_granules[anchor], layout.in_odd_granule[anchor]} = quads[anchor][3:2];
      end
    end
    return layout;
  endfunction

  // The quad of a header's mask that falls on this quad of the frame.
  function automatic logic [31:0] variant_bits(input quad_t quad);
    logic [31:0] bits;
    bits = '0;
    for (int i = 0; i < 3; i++) begin
      if (quad == headers_i.link.network_quad + quad_t'(i)) begin
        bits |= headers_i.link.network == NetworkIpv4 ? IpVariant[32*i+:32] : Ipv6Variant[32*i+:32];
      end
    end
    if (headers_i.network.has_udp && quad == headers_i.network.udp_quad + 1'b1) begin
      bits |= UdpVariant[32+:32];
    end
    if (quad == headers_i.network.bth_quad + 1'b1) bits |= BthVariant[32+:32];
    return bits;
  endfunction

  function automatic beat_data_t invariant(input beat_mask_t in_icrc);
    logic [BeatWords-1:0][31:0] quads;
    quads = padded_data(beat_i);
    for (int i = 0; i < BeatWords; i++) begin
      if (32'(beat_i.index) < HeaderBeats) begin
        quad_t quad;
        quad = quad_t'({beat_i.index, beat_word_t'(i)});
        quads[i] |= variant_bits(quad);
        if (quad < headers_i.link.network_quad) begin
          quads[i] = {32{quad == '0 || quad + 1'b1 == headers_i.link.network_quad}};
        end
      end
      if (!in_icrc[4*i]) quads[i] = '0;
    end
    return quads;
  endfunction

  always_ff @(posedge clk_i) begin
    if (summed_valid_q) begin
      beat_o <= summed_q;
      if (summed_has_icrc_q && !icrc_good) beat_o.errors <= summed_q.errors | error_bit(ErrorIcrc);
      layout_o <= summed_layout_q;
    end
    if (masked_valid_q) begin
      summed_q <= masked_q;
      summed_layout_q <= masked_layout_q;
      summed_has_icrc_q <= masked_has_icrc_q;
    end

    if (valid_i) begin
      padded_length_t frame_end, packet_end, bth_start, trailer;
      logic is_roce, fits;
      layout_t layout;
      frame_end = padded_length_t'(beat_i.length) + padded_length_t'(PadBytes);
      packet_end = headers_i.network.packet_end;
      bth_start = padded_length_t'({headers_i.network.bth_quad, 2'b0});
      trailer = padded_length_t'(IcrcBytes) + padded_length_t'(headers_i.transport.pad_count);

      layout = '0;
      if (beat_i.kind == KindDataPacket && 32'(beat_i.index) < HeaderBeats) begin
        layout = place_headers();
      end
      layout.padded = 1'b1;
      layout.preview = beat_i.preview;
      layout.in_packet = beat_i.last ? mask_of(beat_count_t'(frame_end)) : '1;
      layout.in_payload = layout.in_packet & bytes_before(packet_end - trailer);
      masked_layout_q <= layout;

      is_roce = headers_i.transport.is_roce && beat_i.last && frame_end >= bth_start;
      fits = packet_end <= frame_end && packet_end[1:0] == '0 &&
          packet_end >= bth_start + padded_length_t'(BthBytes + IcrcBytes);
      masked_q <= beat_i;
      if (is_roce && !fits) masked_q.errors <= beat_i.errors | error_bit(ErrorLength);
      masked_has_icrc_q <= is_roce && fits;
      in_icrc_q <= padded_length_t'(beat_i.index) <= beat_of(packet_end);
      icrc_count_q <= {beat_word_t'(packet_end >> 2), 2'b0};
      invariant_q <= invariant(bytes_before(packet_end));

      assert (rst_i || 32'(beat_i.length) <= MaxPacketBytes);
    end

    valid_o <= !rst_i && summed_valid_q;
    summed_valid_q <= !rst_i && masked_valid_q;
    masked_valid_q <= !rst_i && valid_i;
  end
endmodule
