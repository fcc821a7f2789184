// Reads a packet's headers as its beats go by: where each header is, where the payload ends, and
// whether the length is right. Its outputs belong to the beat of the cycle before.
module ib_parser
  import hw_pkg::*, engine_pkg::*, ib_spec_pkg::*, ib_pkg::*;
(
    input logic clk_i,

    input logic           valid_i,
    input logic           first_i,
    input logic           last_i,
    input logic    [ 8:0] index_i,
    input kind_e          kind_i,
    input length_t        length_i,
    input granule_t       data_i,

    output logic         [Headers-1:0] present_o,
    output header_word_t [Headers-1:0] word_o,         // If present
    output length_t                    payload_end_o,
    output granule_t                   invariant_o,    // The beat as the ICRC sees it
    output logic                       has_icrc_o,     // With the last beat
    output logic                       bad_length_o    // With the last beat
);
  localparam int unsigned GlobalBthByte = LrhBytes + GrhBytes;
  localparam int unsigned ShortestLocal = LrhBytes + BthBytes + IcrcBytes + VcrcBytes;

  localparam int unsigned MaskBeats = 4;
  typedef granule_t [MaskBeats-1:0] masks_t;
  // With a GRH, the whole LRH is variant.
  localparam masks_t LocalVariant = $bits(masks_t)'({BthVariant, LrhVariant});
  localparam masks_t GlobalVariant =
      $bits(masks_t)'({BthVariant, GrhVariant, {8 * LrhBytes{1'b1}}});

  // The word at which each header after the BTH starts: for each opcode, without and with a GRH.
  typedef header_word_t [Headers-1:AnchorBth+1] starts_t;
  typedef logic [1:0][255:0][127:0] start_table_t;

  /* verilator coverage_off */
  function automatic start_table_t make_starts();
    start_table_t all;
    starts_t starts;
    logic [Headers-1:0][3:0] after_bth;
    for (int grh = 0; grh < 2; grh++) begin
      for (int opcode = 0; opcode < 256; opcode++) begin
        // An absent header gets the commonest value, the BTH's end, which makes the logic small.
        after_bth = words_after_bth(8'(opcode));
        for (int anchor = AnchorBth + 1; anchor < Headers; anchor++) begin
          starts[anchor] = header_word_t'((LrhBytes + grh * GrhBytes + BthBytes) / 4) +
              header_word_t'(after_bth[anchor]);
        end
        all[grh][opcode] = 128'(starts);
      end
    end
    return all;
  endfunction
  /* verilator coverage_on */

  localparam start_table_t Starts = make_starts();

  // The parser reads only a few fields.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic lrh_t read_lrh();
    logic [LrhBytes-1:0][7:0] bytes;
    for (int i = 0; i < LrhBytes; i++) bytes[LrhBytes-1-i] = data_i[8*i+:8];
    return bytes;
  endfunction

  // The first eight bytes, which are all in one beat with a GRH or without.
  function automatic bth_t read_bth(input logic has_grh);
    logic [BthBytes-1:0][7:0] bytes;
    bytes = '0;
    for (int i = 0; i < 8; i++) begin
      bytes[BthBytes-1-i] = has_grh ? data_i[8*(GlobalBthByte%GranuleBytes+i)+:8] :
          data_i[8*(LrhBytes+i)+:8];
    end
    return bytes;
  endfunction

  task automatic place(input int unsigned anchor, input header_word_t word);
    present_o[anchor] <= 1'b1;
    word_o[anchor] <= word;
  endtask

  task automatic place_transport(input bth_t bth, input logic has_grh, input logic [10:0] pktlen);
    logic [Headers-1:0] extended;
    starts_t starts;
    place(AnchorBth, header_word_t'((has_grh ? GlobalBthByte : LrhBytes) / 4));
    extended = extended_headers(bth.opcode);
    starts   = $bits(starts)'(Starts[has_grh][bth.opcode]);
    for (int anchor = AnchorBth + 1; anchor < Headers; anchor++) begin
      if (IsExtended[anchor]) begin
        present_o[anchor] <= extended[anchor];
        word_o[anchor] <= starts[anchor];
      end
    end
    place(AnchorPayload, starts[AnchorPayload]);
    present_o[AnchorMad] <= carries_mads(bth.opcode) && 32'(bth.destqp) <= LastMadQp;
    word_o[AnchorMad] <= starts[AnchorPayload];
    payload_end_o <= pktlen <= 1 ? '0 :
        length_t'({pktlen, 2'b0}) - length_t'(IcrcBytes) - length_t'(bth.padcnt);
  endtask

  logic [10:0] pktlen_q;
  logic [1:0] lnh_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      lrh_t lrh;
      logic data, transport, has_grh, whole_headers;
      granule_t invariant;
      lrh = '0;
      lrh.pktlen = pktlen_q;
      lrh.lnh = lnh_q;
      if (first_i) lrh = read_lrh();
      data = kind_i == KindDataPacket;
      transport = data && 32'(lrh.lnh) >= LnhLocal;
      has_grh = data && 32'(lrh.lnh) == LnhGlobal;

      if (first_i) begin
        present_o <= '0;
        pktlen_q <= lrh.pktlen;
        lnh_q <= lrh.lnh;
        payload_end_o <= length_t'({lrh.pktlen, 2'b0});
        if (is_packet(kind_i)) place(AnchorFrame, '0);
        if (kind_i == KindLinkPacket) place(AnchorLink, '0);
        if (data) place(AnchorLrh, '0);
        if (has_grh) place(AnchorGrh, header_word_t'(LrhBytes / 4));
        if (data && 32'(lrh.lnh) == LnhRaw) begin
          place(AnchorRwh, header_word_t'(LrhBytes / 4));
          place(AnchorPayload, header_word_t'((LrhBytes + RwhBytes) / 4));
        end else if (data && !transport) begin
          place(AnchorPayload, header_word_t'(LrhBytes / 4));
        end
      end
      if (transport && (has_grh ? 32'(index_i) == GlobalBthByte / GranuleBytes : first_i)) begin
        place_transport(read_bth(!first_i), !first_i, lrh.pktlen);
      end

      invariant = data_i;
      if (32'(index_i) < MaskBeats) begin
        invariant |= 32'(lrh.lnh) == LnhGlobal ? GlobalVariant[index_i[1:0]] :
            LocalVariant[index_i[1:0]];
      end
      // A packet with an ICRC ends with the VCRC alone in its word.
      for (int i = 0; i < 4; i++) if (last_i && length_i[3:2] == 2'(i)) invariant[32*i+:32] = '0;
      invariant_o <= invariant;

      whole_headers = has_grh ? 32'(length_i) >= ShortestLocal + GrhBytes :
          transport ? 32'(length_i) >= ShortestLocal : 32'(length_i) >= LrhBytes + VcrcBytes;
      has_icrc_o <= transport && whole_headers && 32'(length_i[1:0]) == VcrcBytes;
      bad_length_o <= data ? !whole_headers || 32'(length_i) != 4 * 32'(lrh.pktlen) + VcrcBytes :
          kind_i == KindLinkPacket && 32'(length_i) != LinkBytes;
    end
  end
  /* verilator lint_on UNUSEDSIGNAL */
endmodule
