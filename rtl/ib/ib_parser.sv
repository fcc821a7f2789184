// Reads a packet's headers as its beats go by. It finds where each header starts and where the
// payload ends, and checks the length. Its outputs belong to the beat of the cycle before.
//
// The LRH is in the first beat, and its LNH field says what follows: a BTH, a GRH and then a BTH,
// or a raw payload. The BTH's opcode then gives the extended headers, by a table that is generated
// from spec/infiniband.toml. A header's number in the outputs is its anchor.
module ib_parser
  import hw_pkg::*, engine_pkg::*, ib_spec_pkg::*, ib_pkg::*;
(
    input logic clk_i,

    input logic           valid_i,
    input logic           first_i,
    input logic           last_i,
    input beat_index_t    index_i,
    input kind_e          kind_i,
    input length_t        length_i,
    input beat_data_t     data_i,

    output logic         [Headers-1:0] present_o,      // The packet has this header
    output header_word_t [Headers-1:0] word_o,         // If so, where it starts
    output length_t                    payload_end_o,  // By the headers, in bytes
    output beat_data_t                 invariant_o,    // The beat as the ICRC sees it
    output logic                       has_icrc_o,     // With the last beat: it can be checked
    output logic                       bad_length_o    // With the last beat
);
  localparam int unsigned GlobalBthByte = LrhBytes + GrhBytes;
  localparam int unsigned ShortestLocal = LrhBytes + BthBytes + IcrcBytes + VcrcBytes;

  // The variant bits, which switches may change, count as ones in the ICRC.
  localparam int unsigned MaskBeats = 64 / BeatBytes;
  typedef beat_data_t [MaskBeats-1:0] masks_t;
  // With a GRH, the whole LRH is variant.
  localparam masks_t LocalVariant = $bits(masks_t)'({BthVariant, LrhVariant});
  localparam masks_t GlobalVariant =
      $bits(masks_t)'({BthVariant, GrhVariant, {8 * LrhBytes{1'b1}}});

  // The word at which each header after the BTH starts: for each opcode, without and with a GRH.
  typedef header_word_t [Headers-1:AnchorBth+1] starts_t;
  typedef logic [1:0][255:0][127:0] start_table_t;

  // The parser reads only a few fields of each struct.
  /* verilator lint_off UNUSEDSIGNAL */
  /* verilator coverage_off */
  function automatic start_table_t make_starts();
    start_table_t all;
    starts_t starts;
    opcode_layout_t layout;
    for (int grh = 0; grh < 2; grh++) begin
      for (int opcode = 0; opcode < 256; opcode++) begin
        // An absent header gets the commonest value, the BTH's end, which makes the logic small.
        layout = opcode_layout(8'(opcode));
        for (int anchor = AnchorBth + 1; anchor < Headers; anchor++) begin
          starts[anchor] = header_word_t'((LrhBytes + grh * GrhBytes + BthBytes) / 4) +
              header_word_t'(layout.words_after_bth[anchor]);
        end
        all[grh][opcode] = 128'(starts);
      end
    end
    return all;
  endfunction
  /* verilator coverage_on */

  localparam start_table_t Starts = make_starts();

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
      bytes[BthBytes-1-i] = has_grh ? data_i[8*(GlobalBthByte%BeatBytes+i)+:8] :
          data_i[8*(LrhBytes+i)+:8];
    end
    return bytes;
  endfunction

  task automatic set_header(input int unsigned anchor, input header_word_t word);
    present_o[anchor] <= 1'b1;
    word_o[anchor] <= word;
  endtask

  task automatic set_transport_headers(input bth_t bth, input logic has_grh,
                                       input logic [10:0] pktlen);
    opcode_layout_t layout;
    starts_t starts;
    set_header(AnchorBth, header_word_t'((has_grh ? GlobalBthByte : LrhBytes) / 4));
    layout = opcode_layout(bth.opcode);
    starts = $bits(starts)'(Starts[has_grh][bth.opcode]);
    for (int anchor = AnchorBth + 1; anchor < Headers; anchor++) begin
      if (IsExtended[anchor]) begin
        present_o[anchor] <= layout.has_header[anchor];
        word_o[anchor] <= starts[anchor];
      end
    end
    set_header(AnchorPayload, starts[AnchorPayload]);
    present_o[AnchorMad] <= carries_mads(bth.opcode) && 32'(bth.destqp) <= LastMadQp;
    word_o[AnchorMad] <= starts[AnchorPayload];
    payload_end_o <= pktlen <= 1 ? '0 :
        length_t'({pktlen, 2'b0}) - length_t'(IcrcBytes) - length_t'(bth.padcnt);
  endtask

  // The fields of the LRH that later beats need.
  logic [10:0] pktlen_q;
  logic [1:0] lnh_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      lrh_t lrh;
      logic is_data, has_bth, has_grh, whole_headers;
      beat_data_t invariant;
      assert (!first_i || index_i == '0);

      lrh = '0;
      lrh.pktlen = pktlen_q;
      lrh.lnh = lnh_q;
      if (first_i) lrh = read_lrh();
      is_data = kind_i == KindDataPacket;
      has_bth = is_data && 32'(lrh.lnh) >= LnhLocal;
      has_grh = is_data && 32'(lrh.lnh) == LnhGlobal;

      if (first_i) begin
        present_o <= '0;
        pktlen_q <= lrh.pktlen;
        lnh_q <= lrh.lnh;
        payload_end_o <= length_t'({lrh.pktlen, 2'b0});
        if (is_packet(kind_i)) set_header(AnchorFrame, '0);
        if (kind_i == KindLinkPacket) set_header(AnchorLink, '0);
        if (is_data) set_header(AnchorLrh, '0);
        if (has_grh) set_header(AnchorGrh, header_word_t'(LrhBytes / 4));
        if (is_data && 32'(lrh.lnh) == LnhRaw) begin
          set_header(AnchorRwh, header_word_t'(LrhBytes / 4));
          set_header(AnchorPayload, header_word_t'((LrhBytes + RwhBytes) / 4));
        end else if (is_data && !has_bth) begin
          set_header(AnchorPayload, header_word_t'(LrhBytes / 4));
        end
      end
      if (has_bth && (has_grh ? 32'(index_i) == GlobalBthByte / BeatBytes : first_i)) begin
        logic follows_grh;
        follows_grh = IsWide ? has_grh : !first_i;  // The second is known sooner in the cycle
        set_transport_headers(read_bth(follows_grh), follows_grh, lrh.pktlen);
      end

      invariant = data_i;
      if (32'(index_i) < MaskBeats) begin
        invariant |= 32'(lrh.lnh) == LnhGlobal ? GlobalVariant[32'(index_i)%MaskBeats] :
            LocalVariant[32'(index_i)%MaskBeats];
      end
      // A packet with an ICRC has the VCRC alone in its last word. The ICRC sees that as padding.
      for (int i = 0; i < BeatWords; i++) begin
        if (last_i && beat_word_t'(length_i >> 2) == beat_word_t'(i)) invariant[32*i+:32] = '0;
      end
      invariant_o <= invariant;

      whole_headers = has_grh ? 32'(length_i) >= ShortestLocal + GrhBytes :
          has_bth ? 32'(length_i) >= ShortestLocal : 32'(length_i) >= LrhBytes + VcrcBytes;
      has_icrc_o <= has_bth && whole_headers && 32'(length_i[1:0]) == VcrcBytes;
      bad_length_o <= is_data ?
          !whole_headers || 32'(length_i) != 4 * 32'(lrh.pktlen) + VcrcBytes :
          kind_i == KindLinkPacket && 32'(length_i) != LinkBytes;
    end
  end
  /* verilator lint_on UNUSEDSIGNAL */
endmodule
