// The sequencer and recorder as a logic analyzer on some 32-bit bus. Each valid word is a packet of
// four bytes, highest first, so a trigger calls it frame[0:4]. Words may come in every cycle.
module bus_probe
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,  // 100 MHz
    input logic rst_i,

    input logic        write_i,
    input logic [15:0] address_i,
    input logic [31:0] value_i,

    input logic        valid_i,
    input logic [31:0] word_i,
    input logic        stop_i,

    // The records, up to four granules a cycle. Granule n of the run comes in place n % 4.
    output logic [  2:0] count_o,
    output logic [511:0] granules_o,
    output logic         done_o
);
  localparam int unsigned PeriodNs = 10;
  localparam int unsigned FrameAnchor = 0;

  /* verilator lint_off UNUSEDSIGNAL */
  fine_time_t now;
  /* verilator lint_on UNUSEDSIGNAL */
  logic clear;
  beat_t beat[Directions];
  layout_t layout[Directions];
  logic [$clog2(OutputGranules):0] taken_q;

  always_comb begin
    for (int dir = 0; dir < Directions; dir++) begin
      beat[dir] = '{first: 1'b1, last: 1'b1, length: 14'd4, kind: KindDataPacket,
                    time_ns: now.ns,
                    data: granule_t'({word_i[7:0], word_i[15:8], word_i[23:16], word_i[31:24]}),
                    default: '0};
      layout[dir] = '{begins: 32'd1 << FrameAnchor, in_packet: 16'hF, default: '0};
    end
  end

  // The bench takes every granule at once.
  always_ff @(posedge clk_i) taken_q <= clear ? '0 : taken_q + $bits(taken_q)'(count_o);

  /* verilator lint_off PINCONNECTEMPTY */
  engine u_engine (
      .clk_i,
      .rst_i,
      .request_i      ('{write: write_i, read: 1'b0, address: address_i, data: value_i}),
      .read_data_o    (),
      .period_i       (16'(PeriodNs << TimeFractionBits)),
      .time_step_ns_i ('0),
      .wake_ns_o      (),
      .now_o          (now),
      .clear_o        (clear),
      .state_o        (),
      .recording_o    (),
      .triggered_o    (),
      .done_o,
      .button_i       (1'b0),
      .trigger_in_i   (1'b0),
      .stop_i,
      .ext_i          ('0),
      .outputs_o      (),
      .beat_valid_i   ({1'b0, valid_i}),
      .beat_i         (beat),
      .layout_i       (layout),
      .busy_i         ({1'b0, valid_i}),
      .ready_o        (),
      .count_o,
      .row_o          (granules_o),
      .boundary_o     (),
      .boundary_at_o  (),
      .drained_i      (taken_q),
      .bus_error_i    (1'b0),
      .bus_quiet_i    (1'b1),
      .all_committed_i(1'b1)
  );
  /* verilator lint_on PINCONNECTEMPTY */
endmodule
