// The smallest front end. Each valid word is one packet of four bytes, highest byte first.
module toy_front_end
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*;
(
    // One of each for each direction, synchronous to clk_i.
    input logic [1:0] valid_i,
    input logic [1:0][31:0] word_i,

    input  logic            clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  assign protocol_o = 4'd15;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    // A word waits two cycles, until a time step that came with it has reached ctrl_i.now.
    logic [1:0] valid_q;
    logic [1:0][31:0] word_q;
    // The words that came while the engine had no room. A gap event reports them when it has.
    loss_t loss_d;
    loss_t loss_q;

    assign loss_d = loss_q + loss_t'(valid_q[1]);

    always_ff @(posedge clk_i) begin
      valid_q <= {valid_q[0], valid_i[dir]};
      word_q  <= {word_q[0], word_i[dir]};
      loss_q  <= ctrl_i.recording && !ctrl_i.ready[dir] ? loss_d : '0;
      assert (!ctrl_i.recording || loss_q.others == '0);  // `packets` has not overflowed
    end

    always_comb begin
      stream_t stream;
      stream = '0;
      stream.busy = loss_d != '0;
      stream.valid = stream.busy && ctrl_i.ready[dir];
      stream.beat.first = 1'b1;
      stream.beat.last = 1'b1;
      stream.beat.time_ns = ctrl_i.now.ns;
      if (loss_q != '0) begin
        stream.beat.kind = KindGap;
        stream.beat.data = granule_t'(loss_d);
      end else begin
        stream.beat.kind = KindDataPacket;
        stream.beat.length = 4;
        stream.beat.data[31:0] = {<<8{word_q[1]}};  // The first byte is lowest
        stream.layout.in_packet = 'hF;
        stream.layout.begins[1:0] = '1;  // Anchors 0 (the frame) and 1 (`toy`) are at byte 0
      end
      streams_o[dir] = stream;
    end
  end
endmodule
