// The BusEngine for Ethernet: the whole analyzer, between a board's transceivers and its bus.
//
// clk_i must be faster than both rx clocks, and then keeps up with any traffic.
module eth_bus_engine
  import hw_pkg::*, front_end_pkg::*;
#(
    parameter int unsigned Comparators = MaxComparators,
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents,
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys  // In each table: 0, or a power of two from 4 to 8192
) (
    // eth_front_end describes these.
    input logic [  1:0] speed_i,
    input logic         rx0_clk_i,
    input logic [127:0] rx0_bits_i,
    input logic [  3:0] rx0_signal_i,
    input logic         rx1_clk_i,
    input logic [127:0] rx1_bits_i,
    input logic [  3:0] rx1_signal_i,

    `include "rtl/core/board_ports.svh"
);
  front_end_ctrl_t ctrl;
  protocol_t protocol;
  stream_t streams[Directions];

  eth_front_end u_front_end (.ctrl_i(ctrl), .protocol_o(protocol), .streams_o(streams), .*);

  bus_engine_core #(
      .Comparators(Comparators), .Gates(Gates), .Terms(Terms), .Events(Events), .States(States),
      .Tables(Tables), .Keys(Keys)
  ) u_core (.front_end_ctrl_o(ctrl), .protocol_i(protocol), .streams_i(streams), .*);
endmodule
