// Looks for short byte patterns at any offset of one direction's packets. The results for a packet
// are valid ComparatorLatency cycles after its last beat.
//
//   cycle  stage    works out
//   0      Compare  For each byte of the beat, which bytes of the patterns it could be
//   1      Limit    The same, but only for the bytes in the part of the packet that is searched
//   2      Join     Whether a pattern ends in this beat. It may have begun in the beat before
module pattern_search
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,

    input logic                                enable_i,  // Without it, found_o is undefined
    input match_pattern_place_t [Patterns-1:0] places_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input match_write_t                        write_i,   // Only for pattern_rows
    /* verilator lint_on UNUSEDSIGNAL */

    // The fields of a beat_t.
    input logic                      valid_i,
    input logic                      first_i,
    input beat_index_t               index_i,
    input logic [BeatBytes-1:0][7:0] data_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input layout_t                   layout_i,  // A preview is a beat like any other
    /* verilator lint_on UNUSEDSIGNAL */

    output logic [Patterns-1:0] found_o
);
  localparam int unsigned Carried = PatternBytes - 1;  // Bytes that are kept from the beat before

  typedef logic [PatternBytes-1:0] roles_t;  // Bit b: the byte could be byte b of the pattern

  // Without the attribute, Yosys tries every way to put its many read ports into block RAM.
  (* ram_style = "distributed" *) match_pattern_rows_t rows_q[TableRows];
  logic compared_valid_q;
  logic compared_first_q;
  beat_index_t compared_index_q;
  logic [BeatBytes-1:0][Patterns-1:0][PatternBytes-1:0] compared_q;
  logic limited_valid_q;
  logic limited_first_q;

  always_ff @(posedge clk_i) begin
    if (write_i.pattern_rows) begin
      rows_q[$clog2(TableRows)'(write_i.index)] <= $bits(rows_q[0])'(write_i.entry);
    end
    if (enable_i && valid_i) begin
      for (int i = 0; i < BeatBytes; i++) begin
        compared_q[i] <= rows_q[data_i[i][7:4]].high_digit & rows_q[data_i[i][3:0]].low_digit;
      end
      compared_first_q <= first_i;
      compared_index_q <= index_i;
    end
    compared_valid_q <= enable_i && valid_i;
    limited_valid_q <= compared_valid_q;
    limited_first_q <= compared_first_q;
  end

  for (genvar pattern = 0; pattern < Patterns; pattern++) begin : g_pattern
    match_pattern_place_t place;
    logic header_seen_q;                   // The anchor has begun in this packet
    logic [11:0] start_q;                  // The word of the packet at which the search starts
    beat_mask_t before_end_q;              // The bytes of the packet, up to the search's end
    roles_t [Carried+BeatBytes-1:0] limited_q;  // The carried bytes, and then the beat

    assign place = places_i[pattern];

    function automatic logic ends_in_beat();
      logic any;
      any = 1'b0;
      for (int first = 0; first < BeatBytes; first++) begin
        roles_t fits;
        for (int b = 0; b < PatternBytes; b++) fits[b] = limited_q[first+b][b];
        any |= &(fits | place.unused);
      end
      return any;
    endfunction

    always_ff @(posedge clk_i) begin
      if (limited_valid_q) begin
        found_o[pattern] <= (found_o[pattern] && !limited_first_q) || ends_in_beat();
      end

      if (compared_valid_q) begin
        limited_q[Carried-1:0] <= compared_first_q ? '0 : limited_q[BeatBytes+:Carried];
        for (int i = 0; i < BeatBytes; i++) begin
          logic started;
          started = header_seen_q && {compared_index_q, beat_word_t'(i / 4)} >= start_q;
          limited_q[Carried+i] <= started && before_end_q[i] ? compared_q[i][pattern] : '0;
        end
      end

      if (enable_i && valid_i) begin
        logic [$clog2(Anchors)-1:0] a;
        a = place.anchor;
        if (first_i || layout_i.begins[a]) header_seen_q <= layout_i.begins[a];
        if (layout_i.begins[a]) begin
          beat_word_t word;
          word = beat_word_t'({layout_i.in_upper_granules[a], layout_i.in_odd_granule[a],
                               layout_i.in_upper_half[a], layout_i.in_odd_word[a]});
          start_q <= {index_i, word} + 12'(place.word);
        end
        before_end_q <= place.in_payload ? layout_i.in_payload : layout_i.in_packet;
        if (first_i && layout_i.padded) before_end_q[PadBytes-1:0] <= '0;
      end
    end
  end
endmodule
