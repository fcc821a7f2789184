// Finds a frame's headers as its beats go by. Each layer has a stage of its own, and so knows what
// the layer below has found in the same beat. host/ethernet/headers.cpp finds the same places.
//
//   Cycle 1   link        The Ethertype, behind up to two VLAN tags
//   Cycle 2   network     IPv4 with its options, IPv6 or a GRH: where the packet ends, and its UDP
//   Cycle 3   transport   RoCE's port, and the fields of the BTH that say what follows it
//
// A field beyond the frame's end reads as anything. What it would place lies beyond the end too.
module eth_parser
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic        valid_i,
    input frame_beat_t beat_i,

    output logic        valid_o,
    output frame_beat_t beat_o,  // With zeros after its end
    output headers_t    headers_o,
    output logic        busy_o
);
  localparam quad_t AfterEth = quad_t'((PadBytes + EthBytes) / 4);

  logic link_valid_q;
  frame_beat_t link_beat_q;
  link_headers_t link_q;

  logic network_valid_q;
  frame_beat_t network_beat_q;
  link_headers_t network_link_q;
  network_headers_t network_q;

  assign busy_o = link_valid_q || network_valid_q || valid_o;

  // With its first byte highest, as headers have their numbers.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic [31:0] read_quad(input frame_beat_t beat, input quad_t quad);
    logic [BeatWords-1:0][3:0][7:0] quads;
    logic [3:0][7:0] bytes;
    quads = padded_data(beat);
    bytes = quads[beat_word_t'(quad)];
    return {bytes[0], bytes[1], bytes[2], bytes[3]};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Whether the beat has anything after the Ethernet header. A narrow first one has not, and saying
  // so keeps its logic apart from that of the later beats.
  function automatic logic goes_past_eth(input logic first);
    return IsWide || !first;
  endfunction

  // A field of a header, from the quad that has it. The result has it at the top.
  function automatic logic [31:0] from_bit(input logic [31:0] quad, input int unsigned first_bit);
    return quad << first_bit % 32;
  endfunction

  function automatic logic [15:0] read16(input logic [31:0] quad, input int unsigned first_bit);
    return 16'(from_bit(quad, first_bit) >> 16);
  endfunction

  function automatic logic [7:0] read8(input logic [31:0] quad, input int unsigned first_bit);
    return 8'(from_bit(quad, first_bit) >> 24);
  endfunction

  // Link.

  // Takes the Ethertype that stands behind so many tags.
  function automatic link_headers_t with_type(input link_headers_t link, input int unsigned tags,
                                              input logic [15:0] ethertype);
    link_headers_t result;
    result = link;
    result.network_quad = AfterEth + quad_t'(tags);
    case (32'(ethertype))
      TypeIpv4: result.network = NetworkIpv4;
      TypeIpv6: result.network = NetworkIpv6;
      TypeRoce: result.network = NetworkGrh;
      TypeMacControl: result.network = NetworkMacControl;
      TypeVlan, TypeOldVlan, TypeServiceVlan: begin
        if (tags < MostTags) begin
          result.has_tag[tags%MostTags] = 1'b1;
          result.is_service_tag[tags%MostTags] = 32'(ethertype) == TypeServiceVlan;
          result.network_quad = AfterEth + quad_t'(tags + 1);
        end
      end
      default: ;
    endcase
    return result;
  endfunction

  always_ff @(posedge clk_i) begin
    link_valid_q <= !rst_i && valid_i;
    if (valid_i) begin
      frame_beat_t beat;
      link_headers_t link;
      beat = beat_i;
      beat.carried = link_beat_q.data[$high(beat.data)-:8*PadBytes];
      link = link_q;
      if (beat.first) begin
        logic [15:0] ethertype;
        ethertype = read16(read_quad(beat, AfterEth - 1'b1), EthTypeBit);
        link = with_type('0, 0, ethertype);
        link.has_length = 32'(ethertype) < LeastType && ethertype != '0;
      end
      if (goes_past_eth(beat.first) && is_in_beat(AfterEth, beat.index)) begin
        for (int tag = 0; tag < MostTags; tag++) begin
          if (link.has_tag[tag]) begin
            link = with_type(link, tag + 1,
                             read16(read_quad(beat, AfterEth + quad_t'(tag)), VlanEtypeBit));
          end
        end
      end
      if (beat.last) beat.data = first_bytes(beat.data, beat_count_t'(beat.length));
      link_beat_q <= beat;
      link_q <= link;
    end
  end

  // Network. Its first two quads are in the same beat however many tags there are.

  logic may_have_udp_q;  // By those two quads of an IPv4 header

  always_ff @(posedge clk_i) begin
    network_valid_q <= !rst_i && link_valid_q;
    if (link_valid_q) begin
      quad_t start;
      logic may_have_udp;
      start = link_q.network_quad;
      may_have_udp = may_have_udp_q;
      network_beat_q <= link_beat_q;
      network_link_q <= link_q;

      if (link_beat_q.first) network_q <= '{has_udp: 1'b0, default: '1};
      if (goes_past_eth(link_beat_q.first) && is_in_beat(AfterEth, link_beat_q.index)) begin
        logic [31:0] first, second;
        logic [3:0] header_quads;
        padded_length_t length;
        first  = read_quad(link_beat_q, start);
        second = read_quad(link_beat_q, start + 1'b1);
        if (link_q.network == NetworkIpv4) begin
          header_quads = 4'(read8(first, IpHdrLenBit) >> 4);
          length = padded_length_t'(read16(first, IpLenBit));
          // The flag for more fragments and the offset are the rest of that quad.
          may_have_udp = 32'(header_quads) >= IpBytes / 4 && from_bit(second, IpFlagsMfBit) == '0;
        end else begin
          header_quads = 4'(Ipv6Bytes / 4);
          length = padded_length_t'(read16(second, Ipv6PlenBit)) + padded_length_t'(Ipv6Bytes);
          may_have_udp = 1'b0;
          network_q.has_udp <= link_q.network == NetworkIpv6 &&
              32'(read8(second, Ipv6NxtBit)) == ProtocolUdp;
        end
        network_q.udp_quad <= start + quad_t'(header_quads);
        network_q.bth_quad <= start + quad_t'(header_quads) +
            (link_q.network == NetworkGrh ? '0 : quad_t'(UdpBytes / 4));
        network_q.packet_end <= length + padded_length_t'({start, 2'b0});
      end

      if (may_have_udp && is_in_beat(start + quad_t'(IpProtoBit / 32), link_beat_q.index)) begin
        network_q.has_udp <= ProtocolUdp ==
            32'(read8(read_quad(link_beat_q, start + quad_t'(IpProtoBit / 32)), IpProtoBit));
      end
      may_have_udp_q <= may_have_udp;
    end
  end

  // Transport.

  always_ff @(posedge clk_i) begin
    valid_o <= !rst_i && network_valid_q;
    if (network_valid_q) begin
      beat_o <= network_beat_q;
      headers_o.link <= network_link_q;
      headers_o.network <= network_q;
      if (network_beat_q.first) headers_o.transport <= '0;
      if (goes_past_eth(network_beat_q.first)) begin
        /* verilator lint_off UNUSEDSIGNAL */
        ib_spec_pkg::bth_t bth;
        /* verilator lint_on UNUSEDSIGNAL */
        bth = {read_quad(network_beat_q, network_q.bth_quad),
               read_quad(network_beat_q, network_q.bth_quad + 1'b1), 32'b0};
        if (network_link_q.network == NetworkGrh) headers_o.transport.is_roce <= 1'b1;
        if (network_q.has_udp && is_in_beat(network_q.udp_quad, network_beat_q.index)) begin
          headers_o.transport.is_roce <= RocePort ==
              32'(read16(read_quad(network_beat_q, network_q.udp_quad), UdpDstportBit));
        end
        if (is_in_beat(network_q.bth_quad, network_beat_q.index)) begin
          headers_o.transport.has_bth <= 1'b1;
          headers_o.transport.opcode <= bth.opcode;
          headers_o.transport.pad_count <= bth.padcnt;
        end
        if (is_in_beat(network_q.bth_quad + 1'b1, network_beat_q.index)) begin
          headers_o.transport.to_mad_qp <= 32'(bth.destqp) <= ib_spec_pkg::LastMadQp;
        end
      end
    end
  end
endmodule
