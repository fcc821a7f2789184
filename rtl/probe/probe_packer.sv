// Makes beats from a stream's words: first the frame's head, and then the bytes that keep_i marks,
// with no holes between them.
//
//   stage    holds
//   piece_q  Up to a beat of the head, or of the kept bytes of a word
//   beat_o   A full beat, or a frame's last bytes. Those that are left over wait in partial_q
//
// A word is taken in chunks of a beat's size, one a cycle. A kept byte that comes after a hole in
// its chunk takes a cycle of its own, which saves a second shifter.
module probe_packer
  import hw_pkg::*, engine_pkg::*, probe_pkg::*;
#(
    parameter int unsigned HeadBytes = 16,  // Whole granules
    parameter int unsigned DataBytes = 8
) (
    input logic clk_i,
    input logic rst_i,

    input  logic                                 valid_i,
    input  logic [8*at_least_one(HeadBytes)-1:0] head_i,    // Its first byte is highest
    input  logic [8*DataBytes-1:0]               data_i,
    input  logic [DataBytes-1:0]                 keep_i,
    input  ending_e                              ending_i,
    output logic                                 pop_o,

    output logic          valid_o,
    output channel_beat_t beat_o,
    input  logic          pop_i
);
  localparam int unsigned HeadBeats = round_up(HeadBytes, BeatBytes) / BeatBytes;
  localparam int unsigned ChunkBytes = DataBytes < BeatBytes ? DataBytes : BeatBytes;
  localparam int unsigned Chunks = round_up(DataBytes, ChunkBytes) / ChunkBytes;

  typedef logic [ChunkBytes-1:0] byte_mask_t;
  typedef logic [ChunkBytes-1:0][7:0] chunk_t;

  typedef struct packed {
    logic is_head;
    logic is_short_head;  // The head ends inside this beat, and the payload follows it there
    ending_e ending;
    byte_count_t count;
    logic [BeatBytes-1:0][7:0] bytes;  // With zeros after `count`
  } piece_t;

  // The piece.

  logic [$clog2(HeadBeats+2)-1:0] head_beats_q;  // How many of this frame's have been taken
  byte_mask_t [Chunks-1:0] taken_q;  // Of this word
  byte_mask_t [Chunks-1:0] taken_d;
  byte_mask_t [Chunks-1:0] kept;
  chunk_t [Chunks-1:0] chunks;
  logic word_is_done;
  piece_t piece_d;
  piece_t piece_q;
  logic piece_valid_q;
  logic piece_is_free;

  assign kept = $bits(kept)'(keep_i);
  assign chunks = $bits(chunks)'(data_i);

  function automatic piece_t head_piece();
    piece_t piece;
    piece = '{is_head: 1'b1, ending: EndingNone, default: '0};
    piece.is_short_head = HeadBytes % BeatBytes != 0 && 32'(head_beats_q) == HeadBeats - 1;
    for (int i = 0; i < HeadBytes; i++) begin
      if (HeadBeats == 1 || 32'(head_beats_q) == i / BeatBytes) begin
        piece.bytes[i%BeatBytes] = head_i[8*(HeadBytes-1-i)+:8];
      end
    end
    return piece;
  endfunction

  always_comb begin
    byte_mask_t left;    // In the first chunk that has any
    byte_mask_t run;     // Those from its byte 0 up to the first hole
    byte_mask_t lowest;
    chunk_t chunk;
    logic [Chunks-1:0] has_more;

    {left, chunk} = '0;
    for (int i = Chunks - 1; i >= 0; i--) begin
      has_more[i] = (kept[i] & ~taken_q[i]) != '0;
      if (has_more[i] || i == Chunks - 1) {left, chunk} = {kept[i] & ~taken_q[i], chunks[i]};
    end
    run = left & ~(left + 1'b1);
    lowest = left & -left;

    piece_d = '0;
    piece_d.count = run_length(beat_mask_t'(run)) | byte_count_t'(left != '0 && !left[0]);
    for (int i = 0; i < ChunkBytes; i++) begin
      if (lowest[i]) piece_d.bytes[0] |= chunk[i];
      if (run[i] && i != 0) piece_d.bytes[i] = chunk[i];
    end

    taken_d = taken_q;
    for (int i = 0; i < Chunks; i++) begin
      if ((has_more & -has_more) == Chunks'(1) << i) taken_d[i] |= run | lowest;
    end
    word_is_done = (has_more & (has_more - 1'b1)) == '0 && left == (run | lowest);
    piece_d.ending = word_is_done ? ending_i : EndingNone;
    if (32'(head_beats_q) != HeadBeats) piece_d = head_piece();
  end

  assign pop_o = valid_i && piece_is_free && !piece_d.is_head && word_is_done;

  always_ff @(posedge clk_i) begin
    if (piece_is_free) piece_valid_q <= valid_i;
    if (piece_is_free && valid_i) begin
      piece_q <= piece_d;
      if (piece_d.is_head) head_beats_q <= head_beats_q + 1'b1;
      else taken_q <= word_is_done ? '0 : taken_d;
      if (piece_d.ending != EndingNone) head_beats_q <= '0;
    end
    if (rst_i) {piece_valid_q, head_beats_q, taken_q} <= '0;
  end

  // The beat.

  beat_data_t partial_q;   // With zeros after its bytes
  beat_count_t count_q;    // Of partial_q
  ending_e owed_ending_q;  // The frame's last piece has filled a beat, so partial_q is its last
  logic beat_is_free;

  assign beat_is_free = !valid_o || pop_i;
  assign piece_is_free = !piece_valid_q || (beat_is_free && owed_ending_q == EndingNone);

  always_ff @(posedge clk_i) begin
    if (beat_is_free) begin
      valid_o <= 1'b0;
      if (owed_ending_q != EndingNone) begin
        valid_o <= 1'b1;
        beat_o <= '{ending: owed_ending_q, count: count_q, data: partial_q};
        {partial_q, count_q} <= '0;
        owed_ending_q <= EndingNone;
      end else if (piece_valid_q && piece_q.is_short_head) begin
        {partial_q, count_q} <= {piece_q.bytes, beat_count_t'(HeadBytes)};
      end else if (piece_valid_q && piece_q.is_head) begin
        valid_o <= 1'b1;
        beat_o <= '{ending: EndingNone, count: '0, data: piece_q.bytes};
      end else if (piece_valid_q) begin
        beat_data_t [1:0] joined;
        logic is_full;
        beat_count_t count;
        joined = $bits(joined)'(piece_q.bytes[ChunkBytes-1:0]) << {count_q, 3'b0};
        joined[0] |= partial_q;
        {is_full, count} = byte_count_t'(count_q) + piece_q.count;

        valid_o <= is_full || piece_q.ending != EndingNone;
        beat_o <= '{ending: is_full ? EndingNone : piece_q.ending, count: count, data: joined[0]};
        {partial_q, count_q} <= {is_full ? joined[1] : joined[0], count};
        if (is_full) owed_ending_q <= piece_q.ending;
        else if (piece_q.ending != EndingNone) {partial_q, count_q} <= '0;
      end
    end
    if (rst_i) begin
      {valid_o, partial_q, count_q} <= '0;
      owed_ending_q <= EndingNone;
    end

    // A head starts on a beat.
    assert (rst_i || !piece_valid_q || !piece_q.is_head || owed_ending_q != EndingNone ||
            count_q == '0);
  end
endmodule
