// Tests words of one direction's packets as their beats go by. Each comparator has a place, which
// is a header and a number of 32-bit words from its start. It tests the word there against a range,
// or it tests the packet's length. It is false for a packet that lacks its word.
//
// Each beat passes three stages. The results for a packet are valid after its last beat has.
//
//   cycle  stage    works out, for each comparator
//   0      Address  Which word of the packet it wants, if its header begins in this beat
//   1      Locate   Whether that word is in this beat, and which of its words it is
//   2      Compare  Whether the word is in the range
//   3               hits_o and words_o are valid
module comparators
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators
) (
    input logic clk_i,

    input logic [31:0]  used_i,   // The other comparators are false
    /* verilator lint_off UNUSEDSIGNAL */
    input match_write_t write_i,  // Only for the comparators' tables
    /* verilator lint_on UNUSEDSIGNAL */

    // The fields of a beat_t.
    input logic        valid_i,
    input logic        first_i,
    input logic        last_i,
    input beat_index_t index_i,
    input length_t     length_i,
    input beat_data_t  data_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input layout_t     layout_i,  // The matcher has dealt with its padding
    /* verilator lint_on UNUSEDSIGNAL */

    output logic [Comparators-1:0] hits_o,
    output words_t                 words_o  // The words that the first comparators tested
);
  localparam int unsigned Digits = 8;  // Hexadecimal digits of a word

  typedef logic [$clog2(Comparators)-1:0] comparator_t;
  typedef logic [BeatWords-1:0][31:0] beat_words_t;

  // A word's number, from the start of the packet.
  typedef struct packed {
    beat_index_t beat;
    beat_word_t word;
  } address_t;

  // What the compare stage needs of a beat.
  typedef struct packed {
    logic first;
    logic [$high(length_t):8] length_high;  // The low byte of the length is in `words`
    beat_words_t words;
  } operands_t;

  // What the locate stage needs of it.
  typedef struct packed {
    logic last;
    beat_index_t index;
    byte_count_t packet_bytes;   // Bytes of the beat before the end of the packet
    byte_count_t payload_bytes;  // Bytes of the beat before the end of the payload
  } extent_t;

  /* verilator lint_off UNUSEDSIGNAL */
  match_comparator_place_t [Comparators-1:0] place_q;  // `patterns` is for the matcher
  /* verilator lint_on UNUSEDSIGNAL */
  logic any_used_q;  // Lets a simulator skip all comparators at once

  always_ff @(posedge clk_i) begin
    if (write_i.comparator_place) begin
      place_q[comparator_t'(write_i.index)] <= $bits(place_q[0])'(write_i.entry);
    end
    any_used_q <= used_i != '0;
  end

  // Address.

  logic addressed_valid_q;
  extent_t extent_q;
  operands_t addressed_q;
  logic [Comparators-1:0] header_seen_q;  // Its header has begun in this packet
  address_t [Comparators-1:0] address_q;  // Of its word

  // Headers are big-endian. The last byte of a last beat is never data, so it carries the low byte
  // of the length, which saves each comparator a multiplexer for it.
  function automatic beat_words_t words_of(input logic [BeatWords-1:0][3:0][7:0] data);
    beat_words_t words;
    for (int i = 0; i < BeatWords; i++) words[i] = {data[i][0], data[i][1], data[i][2], data[i][3]};
    if (last_i) words[BeatWords-1][7:0] = length_i[7:0];
    return words;
  endfunction

  always_ff @(posedge clk_i) begin
    addressed_valid_q <= valid_i;
    if (valid_i) begin
      addressed_q <= '{first: first_i, length_high: length_i[$high(length_t):8],
                       words: words_of(data_i)};
      extent_q <= '{last: last_i, index: index_i,
                    packet_bytes: run_length(layout_i.in_packet),
                    payload_bytes: run_length(layout_i.in_payload)};
      if (any_used_q) begin
        for (int i = 0; i < Comparators; i++) begin
          if (used_i[i]) begin
            logic [$clog2(Anchors)-1:0] a;
            a = place_q[i].anchor;
            if (first_i || layout_i.begins[a]) header_seen_q[i] <= layout_i.begins[a];
            if (layout_i.begins[a]) begin
              beat_word_t word;
              word = beat_word_t'({layout_i.in_upper_granules[a], layout_i.in_odd_granule[a],
                                   layout_i.in_upper_half[a], layout_i.in_odd_word[a]});
              address_q[i] <= {index_i, word} + address_t'(place_q[i].word);
            end
          end
        end
      end

      // Each mask is a run of ones from bit 0 up.
      assert ((layout_i.in_packet & (layout_i.in_packet + 1'b1)) == '0);
      assert ((layout_i.in_payload & (layout_i.in_payload + 1'b1)) == '0);
    end
  end

  // Locate.

  logic located_valid_q;
  operands_t located_q;
  logic [Comparators-1:0] in_beat_q;       // Its word is in this beat
  beat_word_t [Comparators-1:0] select_q;  // Which word of the beat that is

  function automatic logic is_in_beat(input comparator_t i);
    byte_count_t bytes;
    bytes = place_q[i].in_payload ? extent_q.payload_bytes : extent_q.packet_bytes;
    if (place_q[i].on_length) return extent_q.last;
    return header_seen_q[i] && address_q[i].beat == extent_q.index &&
        {1'b0, address_q[i].word, place_q[i].last_byte} < bytes;
  endfunction

  always_ff @(posedge clk_i) begin
    located_valid_q <= addressed_valid_q;
    in_beat_q <= '0;
    if (addressed_valid_q) begin
      located_q <= addressed_q;
      if (any_used_q) begin
        for (int i = 0; i < Comparators; i++) begin
          if (used_i[i]) begin
            in_beat_q[i] <= is_in_beat(comparator_t'(i));
            select_q[i] <= place_q[i].on_length ? '1 : address_q[i].word;
          end
        end
      end
    end
  end

  // Compare.

  logic [Comparators-1:0] word_seen_q;  // This packet has had its word
  logic [Comparators-1:0] passed_q;     // The last word that it tested passed

  assign hits_o = word_seen_q & passed_q;

  always_ff @(posedge clk_i) begin
    if (located_valid_q) word_seen_q <= (located_q.first ? '0 : word_seen_q) | in_beat_q;
  end

  for (genvar i = 0; i < Comparators; i++) begin : g_comparator
    // The mask and the ends of the range are not stored. Instead, rows_q[v][d] says how digit d of
    // the word compares with that digit of each end, if it has the value v. The host works it out.
    // Each digit's table is LUT RAM beside its own multiplexers, which keeps the wires short.
    // It is left out of waves, where its bits would be most of the signals.
    /* verilator tracing_off */
    digit_t [Digits-1:0] rows_q[TableRows];
    /* verilator tracing_on */

    // A higher digit overrules the lower ones, unless it is equal to that of the end.
    function automatic logic in_range(input logic [Digits-1:0][3:0] word);
      logic at_least_low;
      logic at_most_high;
      {at_least_low, at_most_high} = '1;
      for (int d = 0; d < Digits; d++) begin
        digit_t digit;
        digit = rows_q[word[d]][d];
        at_least_low = digit.above_low || (digit.reaches_low && at_least_low);
        at_most_high = digit.below_high || (digit.reaches_high && at_most_high);
      end
      return at_least_low && at_most_high;
    endfunction

    always_ff @(posedge clk_i) begin
      if (write_i.digit_rows) begin
        if (32'(write_i.index) / TableRows == i) begin
          rows_q[$clog2(TableRows)'(write_i.index)] <= $bits(rows_q[0])'(write_i.entry);
        end
      end
      if (any_used_q) begin
        if (in_beat_q[i]) begin
          logic [31:0] word;
          word = located_q.words[select_q[i]];
          if (place_q[i].on_length) word[$high(length_t):8] = located_q.length_high;
          passed_q[i] <= in_range(word) != place_q[i].outside;
          if (i < Extractors) words_o[i%Extractors] <= word;
        end
      end
    end
  end
endmodule
