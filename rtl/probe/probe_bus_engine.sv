// The BusEngine of a probe: all of it but the channels. `ibscope probe generate` writes a top that
// joins a user's signals to those, and them to this module.
//
//   bus's clock              | engine's clock
//   channel, stream -> queue | -> probe_arbiter -> probe_front_end -> bus_engine_core
//   probe_admission -> queue | -^
//
// The engine's time is the bus's, and comes in as time steps. So period_i, time_step_ns_i and
// wake_ns_o are not used.
module probe_bus_engine
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*, probe_pkg::*;
#(
    parameter int unsigned Channels = 1,
    // One bit for each channel.
    parameter logic [Channels-1:0] Streams = '0,
    parameter logic [Channels-1:0] Reversed = '0,  // Its direction is 1
    parameter logic [Channels-1:0] Carrying = '0,
    parameter carries_e Carries = CarriesNothing,
    parameter int unsigned PeriodPs = 10000,  // Of bus_clk_i
    parameter int unsigned QueueDepth = 512,
    parameter int unsigned TextBytes = 1,
    parameter logic [8*TextBytes-1:0] Text = '0,  // The description

    // bus_engine_core describes these.
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys,
    parameter int unsigned RamBytes = 0
) (
    input  logic                    bus_clk_i,
    input  logic                    in_reset_i,  // The bus's own reset
    output channel_ctrl_t           channel_ctrl_o,
    input  channel_t [Channels-1:0] channels_i,
    output logic     [Channels-1:0] channel_pop_o,

    `include "rtl/core/board_ports.svh"
);
  front_end_ctrl_t ctrl;
  protocol_t protocol;
  stream_t streams[Directions];
  logic unused;

  assign unused = ^{period_i, time_step_ns_i};

  logic start_valid;
  start_t start;
  logic start_pop;
  logic starts_busy;
  logic crowded;
  stamp_t step_ns;

  probe_admission #(
      .Channels(Channels),
      .PeriodPs(PeriodPs),
      .Depth   (QueueDepth)
  ) u_admission (
      .bus_clk_i,
      .in_reset_i,
      .clk_i,
      .rst_i      (ctrl.rst),
      .recording_i(ctrl.recording),
      .channels_i,
      .ctrl_o     (channel_ctrl_o),
      .valid_o    (start_valid),
      .start_o    (start),
      .pop_i      (start_pop),
      .busy_o     (starts_busy),
      .crowded_o  (crowded),
      .step_ns_o  (step_ns)
  );

  logic valid;
  logic is_gap;
  logic [Channels-1:0] channel;
  time_t time_ns;
  channel_beat_t beat;
  logic hold;
  logic arbiter_busy;

  probe_arbiter #(
      .Channels(Channels),
      .Streams (Streams)
  ) u_arbiter (
      .clk_i,
      .rst_i        (channel_ctrl_o.engine_idle),
      .now_ns_i     (ctrl.now.ns),
      .stopping_i   (ctrl.stopping),
      .crowded_i    (crowded),
      .start_valid_i(start_valid),
      .start_i      (start),
      .start_pop_o  (start_pop),
      .channels_i,
      .pop_o        (channel_pop_o),
      .valid_o      (valid),
      .is_gap_o     (is_gap),
      .channel_o    (channel),
      .time_ns_o    (time_ns),
      .beat_o       (beat),
      .ready_i      (!hold),
      .busy_o       (arbiter_busy)
  );

  probe_front_end #(
      .ChecksEthernet  (Carries == CarriesEthernet),
      .ChecksInfiniband(Carries == CarriesInfiniband)
  ) u_front_end (
      .carries_i   (Carries),
      .valid_i     (valid && !hold),
      .is_gap_i    (is_gap),
      .dir_i       ((channel & Reversed) != '0),
      .is_carried_i((channel & Carrying) != '0),
      .time_ns_i   (time_ns),
      .ending_i    (beat.ending),
      .count_i     (beat.count),
      .data_i      (beat.data),
      .busy_i      (starts_busy || arbiter_busy),
      .hold_o      (hold),
      .clk_i,
      .ctrl_i      (ctrl),
      .protocol_o  (protocol),
      .streams_o   (streams)
  );

  logic [31:0] register_data;
  logic [31:0] description_data;

  assign s_rdata_o = register_data | description_data;

  probe_rom #(
      .Bytes(TextBytes),
      .Text (Text)
  ) u_description (
      .clk_i,
      .read_i   (s_arvalid_i && s_arready_o),
      .address_i(s_araddr_i),
      .data_o   (description_data)
  );

  bus_engine_core #(
      .Comparators(Comparators), .Gates(Gates), .Terms(Terms), .Events(Events), .States(States),
      .Tables(Tables), .Keys(Keys), .Inputs(1), .RamBytes(RamBytes)
  ) u_core (
      .front_end_ctrl_o(ctrl),
      .protocol_i      (protocol),
      .streams_i       (streams),
      .period_i        ('0),
      .time_step_ns_i  (time_t'(step_ns)),
      .s_rdata_o       (register_data),
      .*
  );
endmodule
