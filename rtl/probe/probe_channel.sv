// A channel that makes one frame of each cycle in which valid_i is high. It queues the fields from
// the bus's clock to the engine's. There the generated top lays them out, from fields_o to head_i,
// so that the queue holds none of the head's constant bits.
module probe_channel
  import hw_pkg::*, engine_pkg::*, probe_pkg::*;
#(
    parameter int unsigned FieldBits = 1,
    parameter int unsigned HeadBytes = 2,
    parameter int unsigned Depth = 512
) (
    input logic                 bus_clk_i,
    input logic                 in_reset_i,  // The bus's own reset
    input logic                 valid_i,
    input logic [FieldBits-1:0] fields_i,

    input  logic                   clk_i,
    output logic [FieldBits-1:0]   fields_o,
    input  logic [8*HeadBytes-1:0] head_i,    // Its first byte is highest

    /* verilator lint_off UNUSEDSIGNAL */
    input  channel_ctrl_t ctrl_i,  // There is no packet to follow between runs
    /* verilator lint_on UNUSEDSIGNAL */
    output channel_t      channel_o,
    input  logic          pop_i
);
  localparam int unsigned Beats = HeadBytes / BeatBytes + 1;

  logic valid_q;
  logic [FieldBits-1:0] fields_q;
  logic [$clog2(Depth):0] level;
  logic has_frame;
  logic unused_busy;
  logic [$clog2(Beats+1)-1:0] index_q;  // Of the next beat
  logic is_last;
  logic [Beats*BeatBytes-1:0][7:0] bytes;

  // With `if`, an X before the bus's reset makes no frame in a simulator that has four states.
  always_ff @(posedge bus_clk_i) begin
    if (valid_i && !in_reset_i) valid_q <= 1'b1;
    else valid_q <= 1'b0;
    fields_q <= fields_i;
  end

  async_fifo #(
      .Width(FieldBits),
      .Depth(Depth)
  ) u_queue (
      .write_clk_i(bus_clk_i),
      .write_rst_i(ctrl_i.idle),
      .push_i     (valid_q && ctrl_i.admits),
      .data_i     (fields_q),
      .level_o    (level),
      .read_clk_i (clk_i),
      .read_rst_i (ctrl_i.engine_idle),
      .valid_o    (has_frame),
      .data_o     (fields_o),
      .pop_i      (pop_i && is_last),
      .busy_o     (unused_busy)
  );

  always_comb begin
    bytes = '0;
    for (int i = 0; i < HeadBytes; i++) bytes[i] = head_i[8*(HeadBytes-1-i)+:8];
  end

  assign is_last = Beats == 1 || 32'(index_q) == Beats - 1;
  assign channel_o.starts = valid_q;
  assign {channel_o.has_room, channel_o.half_full, channel_o.crowded} = fullness(32'(level), Depth);
  assign channel_o.valid = has_frame;
  assign channel_o.beat = '{
      ending: is_last ? EndingWhole : EndingNone, count: beat_count_t'(HeadBytes),
      data: bytes[BeatBytes*(Beats == 1 ? 0 : 32'(index_q))+:BeatBytes]};

  always_ff @(posedge clk_i) begin
    if (pop_i) index_q <= is_last ? '0 : index_q + 1'b1;
    if (ctrl_i.engine_idle) index_q <= '0;
  end
endmodule
