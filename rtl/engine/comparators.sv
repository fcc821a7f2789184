// Tests words of one direction's packets as their beats go by.
// hits_o and words_o belong to the last beat that came in ComparatorCycles before.
module comparators
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators
) (
    input logic clk_i,

    input logic                    [31:0] used_i,
    input match_comparator_place_t [Comparators-1:0] place_i,
    input logic [Comparators-1:0][31:0] mask_i,
    input logic [Comparators-1:0][31:0] low_i,
    input logic [Comparators-1:0][31:0] high_i,

    input logic           valid_i,
    input logic           first_i,
    input logic           last_i,
    input logic    [ 8:0] index_i,
    input length_t        length_i,
    input granule_t       data_i,
    input layout_t        layout_i,

    output logic   [MaxComparators-1:0] hits_o,
    output words_t                      words_o
);
  typedef logic [MaxComparators-1:0] each_t;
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
  each_t here_q;
  logic [Comparators-1:0][1:0] select_q;

  // The masked words of the packet so far.
  logic ended_q;
  each_t seen_q;
  logic [MaxComparators-1:0][31:0] value_q;

  function automatic logic is_here(input logic [$clog2(Comparators)-1:0] i);
    count_t there;
    there = place_i[i].in_payload ? placed_q.payload_bytes : placed_q.packet_bytes;
    if (place_i[i].on_length) return placed_q.last;
    return anchored_q[i] && word_q[i][11:2] == 10'(placed_q.index) &&
        {1'b0, word_q[i][1:0], place_i[i].last_byte} < there;
  endfunction

  function automatic logic [31:0] masked_word(input logic [$clog2(Comparators)-1:0] i);
    if (place_i[i].on_length) return 32'(located_q.length) & mask_i[i];
    return located_q.words[select_q[i]] & mask_i[i];
  endfunction

  function automatic logic [3:0][31:0] words_of(input logic [3:0][3:0][7:0] data);
    logic [3:0][31:0] words;
    for (int i = 0; i < 4; i++) words[i] = {data[i][0], data[i][1], data[i][2], data[i][3]};
    return words;
  endfunction

  always_ff @(posedge clk_i) begin
    if (ended_q) begin
      hits_o <= '0;
      if (seen_q != '0) begin
        words_o <= value_q[Extractors-1:0];
        for (int i = 0; i < Comparators; i++) begin
          if (seen_q[i]) begin
            hits_o[i] <= (value_q[i] >= low_i[i] && value_q[i] <= high_i[i]) != place_i[i].outside;
          end
        end
      end
    end

    ended_q <= located_valid_q && located_q.last;
    if (located_valid_q) begin
      seen_q <= (located_q.first ? '0 : seen_q) | here_q;
      if (here_q != '0) begin
        for (int i = 0; i < Comparators; i++) begin
          if (here_q[i]) value_q[i] <= masked_word($clog2(Comparators)'(i));
        end
      end
    end

    located_valid_q <= placed_valid_q;
    here_q <= '0;
    if (placed_valid_q) begin
      located_q <= placed_q;
      if (any_used_q) begin
        for (int i = 0; i < Comparators; i++) begin
          if (used_i[i]) begin
            here_q[i]   <= is_here($clog2(Comparators)'(i));
            select_q[i] <= word_q[i][1:0];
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
            a = place_i[i].anchor;
            if (first_i || layout_i.begins[a]) anchored_q[i] <= layout_i.begins[a];
            if (layout_i.begins[a]) begin
              word_q[i] <= 12'({index_i, layout_i.in_upper_half[a], layout_i.in_odd_word[a]}) +
                  12'(place_i[i].word);
            end
          end
        end
      end
    end
  end
endmodule
