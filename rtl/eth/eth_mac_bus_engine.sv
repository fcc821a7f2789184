// The BusEngine for 100G Ethernet: the whole analyzer, between two MACs of the FPGA and its bus.
//
// clk_i is the clock of the MACs' streams. At their usual 322 MHz, it keeps up with any traffic.
module eth_mac_bus_engine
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
    // eth_mac_front_end describes these.
    input logic         rx0_tvalid_i,
    input logic [511:0] rx0_tdata_i,
    input logic [ 63:0] rx0_tkeep_i,
    input logic         rx0_tlast_i,
    input logic         rx0_tuser_i,
    input logic         rx0_up_i,
    input logic         rx0_local_fault_i,
    input logic         rx0_remote_fault_i,
    input logic         rx1_tvalid_i,
    input logic [511:0] rx1_tdata_i,
    input logic [ 63:0] rx1_tkeep_i,
    input logic         rx1_tlast_i,
    input logic         rx1_tuser_i,
    input logic         rx1_up_i,
    input logic         rx1_local_fault_i,
    input logic         rx1_remote_fault_i,

    `include "rtl/core/board_ports.svh"
);
  front_end_ctrl_t ctrl;
  protocol_t protocol;
  stream_t streams[Directions];

  eth_mac_front_end u_front_end (.ctrl_i(ctrl), .protocol_o(protocol), .streams_o(streams), .*);

  bus_engine_core #(
      .Comparators(Comparators), .Gates(Gates), .Terms(Terms), .Events(Events), .States(States),
      .Tables(Tables), .Keys(Keys)
  ) u_core (.front_end_ctrl_o(ctrl), .protocol_i(protocol), .streams_i(streams), .*);
endmodule
