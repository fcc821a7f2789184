// Tests words of one direction's packets as their beats go by.
// hits_o and words_o belong to the last beat that came in ComparatorCycles before.
module comparators
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators
) (
    input logic clk_i,

    input logic [31:0] used_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input match_write_t write_i,  // Each direction has its own copy of the comparators' tables
    /* verilator lint_on UNUSEDSIGNAL */

    input logic           valid_i,
    input logic           first_i,
    input logic           last_i,
    input logic    [ 8:0] index_i,
    input length_t        length_i,
    input granule_t       data_i,
    input layout_t        layout_i,

    output logic   [Comparators-1:0] hits_o,
    output words_t                   words_o
);
  localparam int unsigned Digits = 8;
  typedef logic [$clog2(GranuleBytes):0] count_t;

  typedef struct packed {
    logic first;
    logic last;
    logic [8:0] index;
    length_t length;
    count_t packet_bytes;
    count_t payload_bytes;
    logic [3:0][31:0] words;
  } part_t;

  match_comparator_place_t [Comparators-1:0] place_q;

  always_ff @(posedge clk_i) begin
    if (write_i.comparator_place) begin
      place_q[$clog2(Comparators)'(write_i.index)] <= $bits(place_q[0])'(write_i.entry);
    end
  end

  // Which word of the packet each comparator wants.
  logic placed_valid_q, any_used_q;
  part_t placed_q;
  logic [Comparators-1:0] anchored_q;
  logic [Comparators-1:0][11:0] word_q;

  // Whether it is in the beat, and where.
  logic located_valid_q;
  /* verilator lint_off UNUSEDSIGNAL */
  part_t located_q;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [Comparators-1:0] here_q;
  logic [Comparators-1:0][1:0] select_q;

  // Whether the packet has had it so far, and how it did.
  logic [Comparators-1:0] seen_q, passed_q;

  assign hits_o = seen_q & passed_q;

  function automatic logic is_here(input logic [$clog2(Comparators)-1:0] i);
    count_t there;
    there = place_q[i].in_payload ? placed_q.payload_bytes : placed_q.packet_bytes;
    if (place_q[i].on_length) return placed_q.last;
    return anchored_q[i] && word_q[i][11:2] == 10'(placed_q.index) &&
        {1'b0, word_q[i][1:0], place_q[i].last_byte} < there;
  endfunction

  function automatic logic [31:0] word_for(input logic [$clog2(Comparators)-1:0] i);
    logic [31:0] word;
    word = located_q.words[select_q[i]];
    if (place_q[i].on_length) word[$high(length_t):8] = located_q.length[$high(length_t):8];
    return word;
  endfunction

  // The last byte of a last beat is always free, and takes that of the length.
  function automatic logic [3:0][31:0] words_of(input logic [3:0][3:0][7:0] data);
    logic [3:0][31:0] words;
    for (int i = 0; i < 4; i++) words[i] = {data[i][0], data[i][1], data[i][2], data[i][3]};
    if (last_i) words[3][7:0] = length_i[7:0];
    return words;
  endfunction

  for (genvar i = 0; i < Comparators; i++) begin : g_comparator
    // For each value of a digit, what it means in each place. Such a table lies right beside the
    // multiplexers of its digit, where a subtraction would have to gather the whole word.
    digit_t [Digits-1:0] rows_q[TableRows];

    function automatic logic in_range(input logic [Digits-1:0][3:0] word);
      logic low_holds, high_holds;
      {low_holds, high_holds} = '1;
      for (int at = 0; at < Digits; at++) begin
        digit_t digit;
        digit = rows_q[word[at]][at];
        low_holds = digit.above_low || (digit.reaches_low && low_holds);
        high_holds = digit.below_high || (digit.reaches_high && high_holds);
      end
      return low_holds && high_holds;
    endfunction

    always_ff @(posedge clk_i) begin
      if (write_i.digit_rows) begin
        if (32'(write_i.index) / TableRows == i) begin
          rows_q[$clog2(TableRows)'(write_i.index)] <= $bits(rows_q[0])'(write_i.entry);
        end
      end
      if (any_used_q) begin
        if (here_q[i]) begin
          logic [31:0] word;
          word = word_for(i);
          passed_q[i] <= in_range(word) != place_q[i].outside;
          if (i < Extractors) words_o[i%Extractors] <= word;
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (located_valid_q) seen_q <= (located_q.first ? '0 : seen_q) | here_q;

    located_valid_q <= placed_valid_q;
    here_q <= '0;
    if (placed_valid_q) begin
      located_q <= placed_q;
      if (any_used_q) begin
        for (int i = 0; i < Comparators; i++) begin
          if (used_i[i]) begin
            here_q[i]   <= is_here($clog2(Comparators)'(i));
            select_q[i] <= place_q[i].on_length ? 2'd3 : word_q[i][1:0];
          end
        end
      end
    end

    any_used_q <= used_i != '0;
    placed_valid_q <= valid_i;
    if (valid_i) begin
      placed_q <= '{first: first_i, last: last_i, index: index_i, length: length_i,
                    packet_bytes: count_t'($countones(layout_i.in_packet)),
                    payload_bytes: count_t'($countones(layout_i.in_payload)),
                    words: words_of(data_i)};
      if (any_used_q) begin
        for (int i = 0; i < Comparators; i++) begin
          if (used_i[i]) begin
            logic [$clog2(Anchors)-1:0] a;
            a = place_q[i].anchor;
            if (first_i || layout_i.begins[a]) anchored_q[i] <= layout_i.begins[a];
            if (layout_i.begins[a]) begin
              word_q[i] <= 12'({index_i, layout_i.in_upper_half[a], layout_i.in_odd_word[a]}) +
                  12'(place_q[i].word);
            end
          end
        end
      end
    end
  end
endmodule
