// A channel that makes one frame of each packet of a stream. It queues the stream's beats as they
// are, and probe_packer joins their bytes in the engine's clock domain. A frame has the fields of
// its first beat, which the generated top lays out as it does for a probe_channel.
//
// A packet that is under way when a run starts is left out. One that finds the queue full gets a
// last entry that says so.
module probe_stream
  import probe_pkg::*;
#(
    parameter int unsigned FieldBits = 1,
    parameter int unsigned HeadBytes = 16,  // Whole granules. 0 if it carries a protocol
    parameter int unsigned DataBytes = 8,
    parameter int unsigned Depth = 512
) (
    input logic                   bus_clk_i,
    input logic                   in_reset_i,  // The bus's own reset
    input logic                   valid_i,
    input logic [FieldBits-1:0]   fields_i,
    input logic [8*DataBytes-1:0] data_i,
    input logic [DataBytes-1:0]   keep_i,
    input logic                   last_i,

    input  logic                                 clk_i,
    output logic [FieldBits-1:0]                 fields_o,
    input  logic [8*at_least_one(HeadBytes)-1:0] head_i,    // Its first byte is highest

    input  channel_ctrl_t ctrl_i,
    output channel_t      channel_o,
    input  logic          pop_i
);
  typedef struct packed {
    ending_e ending;
    logic [FieldBits-1:0] fields;
    logic [DataBytes-1:0] keep;
    logic [8*DataBytes-1:0] data;
  } word_t;

  logic valid_q;
  logic in_reset_q;
  word_t sampled_q;
  logic in_packet_q;  // A packet's first beat has passed, and its last has not
  logic queueing_q;   // That packet goes into the queue
  logic starts;
  logic has_room;
  logic push;
  word_t pushed;
  logic [$clog2(Depth):0] level;

  assign starts = valid_q && !in_packet_q;
  assign push = queueing_q ? valid_q || in_reset_q : starts && ctrl_i.admits;
  assign {has_room, channel_o.half_full, channel_o.crowded} = fullness(32'(level), Depth);
  assign {channel_o.starts, channel_o.has_room} = {starts, has_room};

  always_comb begin
    pushed = sampled_q;
    if (in_reset_q) {pushed.ending, pushed.keep} = {EndingBroken, DataBytes'(0)};
    else if (!has_room) pushed.ending = EndingLost;
  end

  // With `if`, an X before the bus's reset makes no frame in a simulator that has four states.
  always_ff @(posedge bus_clk_i) begin
    {valid_q, in_reset_q} <= '0;
    if (in_reset_i) in_reset_q <= 1'b1;
    else if (valid_i) valid_q <= 1'b1;
    sampled_q <= '{ending: last_i ? EndingWhole : EndingNone, fields: fields_i, keep: keep_i,
                   data: data_i};

    if (valid_q) in_packet_q <= sampled_q.ending == EndingNone;
    if (in_reset_q || ctrl_i.bus_rst) in_packet_q <= 1'b0;
    if (push) queueing_q <= pushed.ending == EndingNone;
    if (ctrl_i.idle) queueing_q <= 1'b0;
  end

  logic has_word;
  word_t word;
  logic word_pop;
  logic unused_busy;

  async_fifo #(
      .Width($bits(word_t)),
      .Depth(Depth)
  ) u_queue (
      .write_clk_i(bus_clk_i),
      .write_rst_i(ctrl_i.idle),
      .push_i     (push),
      .data_i     (pushed),
      .level_o    (level),
      .read_clk_i (clk_i),
      .read_rst_i (ctrl_i.engine_idle),
      .valid_o    (has_word),
      .data_o     (word),
      .pop_i      (word_pop),
      .busy_o     (unused_busy)
  );

  assign fields_o = word.fields;

  probe_packer #(
      .HeadBytes(HeadBytes),
      .DataBytes(DataBytes)
  ) u_packer (
      .clk_i,
      .rst_i   (ctrl_i.engine_idle),
      .valid_i (has_word),
      .head_i,
      .data_i  (word.data),
      .keep_i  (word.keep),
      .ending_i(word.ending),
      .pop_o   (word_pop),
      .valid_o (channel_o.valid),
      .beat_o  (channel_o.beat),
      .pop_i
  );
endmodule
