// The BusEngine for UALink: the whole analyzer, between one UPLI interface and a board's bus.
module upli_bus_engine
  import hw_pkg::*, front_end_pkg::*, upli_spec_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys  // In each table: 0, or a power of two from 4 to 8192
) (
    // upli_front_end describes these.
    input  wires_t      upli_wires_i,
    input  signals_t    upli_known_i,
    input  signals_t    upli_unknown_i,
    input  logic [47:0] upli_cycle_i,
    output logic        upli_hold_o,

    `include "rtl/core/board_ports.svh"
);
  front_end_ctrl_t ctrl;
  protocol_t protocol;
  stream_t streams[Directions];

  upli_front_end u_front_end (.ctrl_i(ctrl), .protocol_o(protocol), .streams_o(streams), .*);

  bus_engine_core #(
      .Comparators(Comparators), .Gates(Gates), .Terms(Terms), .Events(Events), .States(States),
      .Tables(Tables), .Keys(Keys)
  ) u_core (.front_end_ctrl_o(ctrl), .protocol_i(protocol), .streams_i(streams), .*);
endmodule
