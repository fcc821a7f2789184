// Turns the stream of a 100G MAC into events for the wide engine.
//
//   Stage    Holds
//   word_q   The MAC's outputs
//   taken_q  A beat with its place in the frame and its time, or a change of the link
//   u_queue  The beats that wait
//   beat_o   One of them
//
// A frame takes the engine one beat more than the MAC if its last word is full, or nearly so (see
// beat_t and layout_t). Its preamble and gap pay for that on the link, but a MAC may still give the
// next frame at once, so beats wait in a queue. Only a stream of well over 100 Gb/s can fill that.
// A frame that would make it grow further is then marked, and eth_loss_gate counts it as lost.
module eth_mac_framer
  import hw_pkg::*, engine_pkg::*, eth_spec_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic recording_i,  // A frame that is under way when it rises is left out

    input mac_word_t   word_i,
    input link_state_t state_i,  // A cycle after the words that came with it
    input time_t       now_ns_i,

    output logic        valid_o,
    output frame_beat_t beat_o,  // The bytes after the end of a frame are undefined
    output logic        busy_o
);
  localparam int unsigned LastIndex = MaxPacketBytes / BeatBytes;
  localparam int unsigned StateBytes = 4;
  localparam int unsigned QueueDepth = 32;
  localparam int unsigned CrowdedLevel = QueueDepth - 8;

  // Take.

  mac_word_t word_q;
  logic in_frame_q;  // The MAC has given a frame's first word, and not yet its last
  logic taking_q;    // That frame is being recorded
  logic reported_q;  // This run has had a link state
  link_state_t reported_state_q;
  logic taken_valid_q;
  frame_beat_t taken_q;

  task automatic take_word();
    beat_index_t index;
    byte_count_t count;
    length_t length;
    index = in_frame_q ? taken_q.index + 1'b1 : '0;
    count = word_q.last && !word_q.keep[BeatBytes-1] ? run_length(word_q.keep) :
        byte_count_t'(BeatBytes);
    length = count[$high(count)] ? length_after(index) : {index, beat_count_t'(count)};

    taking_q <= !word_q.last;
    taken_q.first <= !in_frame_q;
    taken_q.last <= word_q.last;
    taken_q.kind <= KindDataPacket;
    taken_q.index <= index;
    taken_q.length <= length;
    taken_q.errors <= (word_q.last && word_q.bad ? error_bit(ErrorVcrc) : '0) |
        (!in_frame_q && 32'(count) < ShortestFrame ? error_bit(ErrorLength) : '0);
    taken_q.data <= word_q.data;
    if (!in_frame_q) taken_q.time_ns <= now_ns_i;

    if (!in_frame_q && 32'(count) < ShortestRecorded) begin
      taken_q.kind   <= KindLineError;
      taken_q.length <= '0;
      taken_q.errors <= error_bit(ErrorDelimiter);
    end
    if (32'(index) == LastIndex && count != '0) cut_frame(ErrorLength);
  endtask

  // Ends the frame after the beats that it has had so far.
  task automatic cut_frame(input error_e cause);
    taking_q <= 1'b0;
    taken_q.first <= 1'b0;
    taken_q.last <= 1'b1;
    taken_q.index <= taken_q.index + 1'b1;
    taken_q.length <= length_after(taken_q.index);
    taken_q.errors <= error_bit(cause);
  endtask

  task automatic take_state();
    {taken_q.first, taken_q.last, reported_q} <= '1;
    {taken_q.index, taken_q.errors} <= '0;
    taken_q.kind <= KindLinkState;
    taken_q.length <= length_t'(StateBytes);
    taken_q.data[8*StateBytes-1:0] <= (8 * StateBytes)'(state_i);
    taken_q.time_ns <= now_ns_i;
    reported_state_q <= state_i;
  endtask

  // While the link is down, the stream means nothing.
  always_ff @(posedge clk_i) begin
    word_q.valid <= word_i.valid;
    if (word_i.valid) word_q <= word_i;
    if (word_q.valid) in_frame_q <= !word_q.last;
    if (!state_i.up) in_frame_q <= 1'b0;

    taken_valid_q <= 1'b1;
    {taken_q.preview, taken_q.discard, taken_q.carried} <= '0;
    if (taking_q && !state_i.up) cut_frame(ErrorDelimiter);
    else if (word_q.valid && state_i.up && (taking_q || !in_frame_q)) take_word();
    else if (!taking_q && (!reported_q || reported_state_q != state_i)) take_state();
    else taken_valid_q <= 1'b0;
    if (!recording_i) {taken_valid_q, taking_q, reported_q} <= '0;

    assert (!recording_i || !taking_q || in_frame_q);
  end

  // Send.

  logic head_valid;
  frame_beat_t head;
  logic [$clog2(QueueDepth):0] level;
  logic crowded_q;
  logic repeating_q;  // The head has been sent once already
  logic spills;       // It needs a second beat, and has not had its first

  assign spills = head.last && !repeating_q &&
      (32'(beat_count_t'(head.length)) >= BeatBytes - PadBytes ||
       head.length[$bits(beat_count_t)] != head.index[0]);
  assign busy_o = taking_q || taken_valid_q || level != '0 || valid_o;

  sync_fifo #(
      .Width($bits(frame_beat_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (!recording_i),
      .push_i (taken_valid_q),
      .data_i (taken_q),
      .valid_o(head_valid),
      .data_o (head),
      .pop_i  (head_valid && (!spills || crowded_q)),
      .level_o(level)
  );

  always_ff @(posedge clk_i) begin
    valid_o <= recording_i && head_valid;
    crowded_q <= 32'(level) >= CrowdedLevel;
    repeating_q <= recording_i && head_valid && spills && !crowded_q;
    if (head_valid) begin
      beat_o <= head;
      if (repeating_q) begin
        beat_o.first <= 1'b0;
        beat_o.index <= head.index + 1'b1;
      end else if (spills && crowded_q) begin
        beat_o.discard <= 1'b1;
      end else if (spills) begin
        beat_o.last <= 1'b0;
        beat_o.preview <= beat_count_t'(head.length) != '0;
        beat_o.length <= length_after(head.index);
      end
    end
  end
endmodule
