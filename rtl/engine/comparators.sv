// Tests words of one direction's packets as their beats go by.
// hits_o and words_o belong to the last beat that came in two cycles before.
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

  typedef struct packed {
    each_t here;  // The comparator's word is in this beat
    each_t select_high;
    each_t select_low;
  } located_t;

  function automatic located_t locate();
    located_t result;
    logic [11:0] word;
    logic [GranuleBytes-1:0] there;
    result = '0;
    for (int i = 0; i < Comparators; i++) begin
      if (used_i[i]) begin
        word = 12'(layout_i.word[place_i[i].anchor]) + 12'(place_i[i].word);
        there = place_i[i].in_payload ? layout_i.in_payload : layout_i.in_packet;
        result.here[i] = place_i[i].on_length ? last_i :
            layout_i.present[place_i[i].anchor] && word[11:2] == 10'(index_i) &&
            there[{word[1:0], place_i[i].last_byte}];
        result.select_high[i] = word[1];
        result.select_low[i] = word[0];
      end
    end
    return result;
  endfunction

  logic valid_q, first_q;
  length_t length_q;
  logic [3:0][3:0][7:0] data_q;
  located_t located_q;

  function automatic logic [31:0] masked_word(input logic [$clog2(MaxComparators)-1:0] i);
    logic [3:0][7:0] bytes;
    bytes = data_q[{located_q.select_high[i], located_q.select_low[i]}];
    if (place_i[i].on_length) return 32'(length_q) & mask_i[i];
    return {bytes[0], bytes[1], bytes[2], bytes[3]} & mask_i[i];
  endfunction

  function automatic each_t compare();
    each_t result;
    logic [31:0] value;
    result = '0;
    for (int i = 0; i < Comparators; i++) begin
      if (located_q.here[i]) begin
        value = masked_word($clog2(MaxComparators)'(i));
        result[i] = (value >= low_i[i] && value <= high_i[i]) != place_i[i].outside;
      end
    end
    return result;
  endfunction

  always_ff @(posedge clk_i) begin
    if (valid_q) begin
      if (first_q) hits_o <= '0;
      if (located_q.here != '0) begin
        hits_o <= (first_q ? '0 : hits_o) | compare();
        for (int i = 0; i < Extractors; i++) begin
          if (located_q.here[i]) words_o[i] <= masked_word($clog2(MaxComparators)'(i));
        end
      end
    end
    valid_q <= valid_i;
    if (valid_i) begin
      first_q <= first_i;
      length_q <= length_i;
      data_q <= data_i;
      located_q <= '0;
      if (used_i != '0) located_q <= locate();
    end
  end
endmodule
