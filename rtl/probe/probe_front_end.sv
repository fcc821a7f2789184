// The front end for probes. It takes frames that are in order already, and sends them all through
// the engine's first input. That keeps the order of the frames of one cycle, whatever their
// directions. It tells the engine where their headers are, and checks a protocol that they carry.
//
//   cycle         stage
//   1             taken_q has the beat, with its place in the frame
//   2 to Latency  It waits, while the carried protocol's checker works on it
//   Latency + 1   streams_o has it, with the layout and the errors
module probe_front_end
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*, probe_spec_pkg::*, probe_pkg::*;
#(
    // Which checkers there are. Only the bench, which serves every probe, needs both.
    parameter bit ChecksEthernet = 1'b1,
    parameter bit ChecksInfiniband = 1'b1
) (
    input carries_e carries_i,  // It changes only during a reset

    // A frame's beats. None may come while hold_o is high.
    input  logic        valid_i,
    input  logic        is_gap_i,      // The beat's data is a loss_t. With no loss, the bus is down
    input  logic        dir_i,
    input  logic        is_carried_i,  // The frame has no head, and is of the protocol carries_i
    input  time_t       time_ns_i,
    input  ending_e     ending_i,      // These three are a channel_beat_t
    input  beat_count_t count_i,
    input  beat_data_t  data_i,
    input  logic        busy_i,        // A frame is still to come whose time has been reached
    output logic        hold_o,

    input  logic            clk_i,
    // There are no lanes to set, and the frames have their times already.
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  localparam int unsigned StateBytes = 4;  // Of a link state's record
  localparam int unsigned EthernetLatency = 6;
  localparam int unsigned InfinibandLatency = 3;
  localparam int unsigned Latency =
      ChecksEthernet ? EthernetLatency : ChecksInfiniband ? InfinibandLatency : 0;

  typedef struct packed {
    logic valid;
    logic preview;  // See layout_t
    beat_t beat;
  } stage_t;

  logic rst;
  logic is_padded;  // The carried frames are

  assign protocol_o = ProtocolProbe;
  assign rst = !ctrl_i.recording;
  assign is_padded = ChecksEthernet && carries_i == CarriesEthernet;

  // Take.

  stage_t taken_q;
  length_t last_length_q;  // Of a last beat, while its preview is in taken_q
  logic in_frame_q;
  logic ready_q;
  beat_index_t index;
  beat_t taken;

  assign hold_o = !ready_q || (taken_q.valid && taken_q.preview);
  assign index = in_frame_q ? taken_q.beat.index + 1'b1 : '0;

  always_comb begin
    taken = '{first: !in_frame_q, last: ending_i != EndingNone, discard: ending_i == EndingLost,
              reversed: dir_i && !is_gap_i, carried: is_carried_i && !is_gap_i, index: index,
              kind: is_gap_i ? KindGap : KindDataPacket, time_ns: time_ns_i, data: data_i,
              default: '0};
    taken.length = taken.last ? {index, count_i} : length_after(index);
    if (is_gap_i && data_i[$bits(loss_t)-1:0] == '0) begin
      taken.kind = KindLinkState;
      taken.length = length_t'(StateBytes);
      taken.data[8*StateBytes-1:0] = '0;
    end
    taken.errors[ErrorDelimiter] = ending_i == EndingBroken;
    taken.errors[ErrorLength] = ending_i == EndingTooLong;
    taken.errors[ErrorCode] = ending_i == EndingUnknown;
  end

  always_ff @(posedge clk_i) begin
    ready_q <= ctrl_i.ready[0];
    if (taken_q.valid && taken_q.preview) begin
      taken_q.preview <= 1'b0;
      taken_q.beat.first <= 1'b0;
      taken_q.beat.last <= 1'b1;
      taken_q.beat.index <= taken_q.beat.index + 1'b1;
      taken_q.beat.length <= last_length_q;
    end else if (valid_i) begin
      taken_q <= '{valid: 1'b1, preview: 1'b0, beat: taken};
      in_frame_q <= !taken.last;
      if (is_padded && taken.carried && taken.last && 32'(count_i) >= BeatBytes - PadBytes) begin
        taken_q.preview <= 1'b1;
        taken_q.beat.last <= 1'b0;
        taken_q.beat.length <= length_after(index);
        last_length_q <= taken.length;
      end
    end else begin
      taken_q.valid <= 1'b0;
    end
    if (rst) {taken_q.valid, in_frame_q} <= '0;

    assert (rst || !valid_i || !hold_o);
  end

  // Wait.

  stage_t stages[Latency+1];
  logic [Latency:0] stages_valid;
  /* verilator lint_off UNUSEDSIGNAL */
  stage_t waited;  // The checker has put its preview into the layout
  /* verilator lint_on UNUSEDSIGNAL */

  assign stages[0] = taken_q;
  assign waited = stages[Latency];

  for (genvar i = 0; i <= Latency; i++) begin : g_stage
    assign stages_valid[i] = stages[i].valid;

    if (i > 0) begin : g_register
      stage_t stage_q;

      always_ff @(posedge clk_i) begin
        if (stages[i-1].valid) stage_q <= stages[i-1];
        stage_q.valid <= !rst && stages[i-1].valid;
      end
      assign stages[i] = stage_q;
    end
  end

  // What each checker says of the beat in `waited`.
  layout_t ethernet_layout;
  errors_t ethernet_errors;
  layout_t infiniband_layout;
  errors_t infiniband_errors;

  // Only their layouts and errors are used.
  /* verilator lint_off PINCONNECTEMPTY */
  /* verilator lint_off UNUSEDSIGNAL */
  if (ChecksEthernet) begin : g_ethernet
    logic parsed_valid;
    eth_pkg::frame_beat_t given;
    eth_pkg::frame_beat_t parsed;
    eth_pkg::frame_beat_t checked;
    eth_pkg::headers_t headers;

    assign given = '{first: taken_q.beat.first, last: taken_q.beat.last, preview: taken_q.preview,
                     kind: KindDataPacket, index: taken_q.beat.index, length: taken_q.beat.length,
                     data: taken_q.beat.data, default: '0};
    assign ethernet_errors = checked.errors;

    eth_parser u_parser (
        .clk_i,
        .rst_i    (rst),
        .valid_i  (taken_q.valid && taken_q.beat.carried && is_padded),
        .beat_i   (given),
        .valid_o  (parsed_valid),
        .beat_o   (parsed),
        .headers_o(headers),
        .busy_o   ()
    );

    eth_checker u_checker (
        .clk_i,
        .rst_i    (rst),
        .valid_i  (parsed_valid),
        .beat_i   (parsed),
        .headers_i(headers),
        .valid_o  (),
        .beat_o   (checked),
        .layout_o (ethernet_layout),
        .busy_o   ()
    );
  end else begin : g_no_ethernet
    assign {ethernet_layout, ethernet_errors} = '0;
  end

  if (ChecksInfiniband) begin : g_infiniband
    stage_t given;
    beat_t checked;

    assign given = stages[Latency-InfinibandLatency];
    assign infiniband_errors = checked.errors;

    ib_checker u_checker (
        .clk_i,
        .rst_i   (rst),
        .valid_i (given.valid && given.beat.carried && !is_padded),
        .beat_i  (given.beat),
        .valid_o (),
        .beat_o  (checked),
        .layout_o(infiniband_layout),
        .busy_o  ()
    );
  end else begin : g_no_infiniband
    assign {infiniband_layout, infiniband_errors} = '0;
  end
  /* verilator lint_on UNUSEDSIGNAL */
  /* verilator lint_on PINCONNECTEMPTY */

  // Send.

  logic [7:0] payload_granule_q;  // From the header of the frame in `waited`
  logic [7:0] payload_granule;

  assign payload_granule = waited.beat.first ? waited.beat.data[15:8] : payload_granule_q;
  always_ff @(posedge clk_i) if (waited.valid) payload_granule_q <= payload_granule;

  // Ethernet's own header has the frame's anchor, so beside Ethernet no other frame may have that.
  function automatic layout_t own_layout();
    layout_t layout;
    layout = '0;
    layout.begins[ib_spec_pkg::AnchorFrame] = waited.beat.first && !is_padded;
    for (int i = 0; i < MostChannels; i++) begin
      layout.begins[FirstChannelAnchor+i] = waited.beat.first && waited.beat.data[2:0] == 3'(i);
    end
    layout.begins[ib_spec_pkg::AnchorPayload] =
        payload_granule != '0 && 32'(waited.beat.index) == 32'(payload_granule) / BeatGranules;
    {layout.in_upper_granules[ib_spec_pkg::AnchorPayload],
     layout.in_odd_granule[ib_spec_pkg::AnchorPayload]} = 2'(32'(payload_granule) % BeatGranules);
    layout.in_packet = waited.beat.last ? mask_of(beat_count_t'(waited.beat.length)) : '1;
    layout.in_payload = layout.in_packet;
    return layout;
  endfunction

  always_comb begin
    for (int i = 0; i < Directions; i++) streams_o[i] = '0;
    streams_o[0].busy = busy_i || in_frame_q || stages_valid != '0;
    streams_o[0].valid = waited.valid;
    streams_o[0].beat = waited.beat;
    streams_o[0].layout = own_layout();
    if (Latency != 0 && waited.beat.carried) begin
      streams_o[0].layout = is_padded ? ethernet_layout : infiniband_layout;
      streams_o[0].beat.errors |= is_padded ? ethernet_errors : infiniband_errors;
    end
  end
endmodule
