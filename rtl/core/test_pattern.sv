// Makes packets that the host can predict, so that it can test the engine without a link.
//
// One packet starts every PatternCycles cycles. The packets are numbered from 1. A packet's first
// word has its number in both halves, and each further granule's first word is the xorshift32 of
// the one before. The other words of a granule are that word rotated.
// tools/capture/test_pattern.cpp makes the same bytes.
//
// It makes one granule a cycle, so a wide beat comes in every fourth.
module test_pattern
  import hw_pkg::*, engine_pkg::*;
(
    input logic  clk_i,
    input logic  enable_i,  // While it is low, the pattern is back at its start
    input logic  ready_i,
    input time_t now_ns_i,

    output logic  busy_o,
    output logic  valid_o,
    output beat_t beat_o
);
  localparam int unsigned Granules = PatternPacketBytes / GranuleBytes;  // An empty beat follows

  logic [$clog2(PatternCycles)-1:0] phase_q;  // Counts the granules, and then the pause
  logic last_q;
  logic [15:0] number_q;
  logic [31:0] word_q;
  beat_data_t earlier_q;  // The granules before this one, the latest highest
  time_t time_ns_q;

  function automatic logic [31:0] xorshift32(input logic [31:0] word);
    word ^= word << 13;
    word ^= word >> 17;
    return word ^ (word << 5);
  endfunction

  always_ff @(posedge clk_i) begin
    if (!enable_i) begin
      phase_q <= '1;
      number_q <= 16'd1;
      {busy_o, last_q} <= '0;
    end else if (ready_i) begin
      phase_q <= phase_q + 1'b1;
      last_q <= 32'(phase_q) == Granules - 1;
      word_q <= xorshift32(word_q);
      earlier_q <= beat_o.data;
      if (last_q) busy_o <= 1'b0;
      if (phase_q == '1) begin
        busy_o <= 1'b1;
        word_q <= {number_q, number_q};
        number_q <= number_q + 1'b1;
        time_ns_q <= now_ns_i;
      end
    end
  end

  assign valid_o =
      busy_o && ready_i && (last_q || 32'(phase_q) % BeatGranules == BeatGranules - 1);

  always_comb begin
    beat_o = '0;
    if (busy_o) begin
      beat_o.index = beat_index_t'(32'(phase_q) / BeatGranules);
      beat_o.first = beat_o.index == '0;
      beat_o.last = last_q;
      beat_o.length = length_t'(last_q ? PatternPacketBytes : (32'(phase_q) + 1) * GranuleBytes);
      beat_o.data = earlier_q >> $bits(granule_t);
      for (int i = 0; i < GranuleBytes / 4; i++) begin
        beat_o.data[32*(BeatWords-GranuleBytes/4+i)+:32] =
            word_q << PatternRotation * i | word_q >> 32 - PatternRotation * i;
      end
      if (last_q) beat_o.data = '0;
    end
    beat_o.kind = KindDataPacket;
    beat_o.time_ns = time_ns_q;
  end
endmodule
