// The BusEngine with the toy front end.
module toy_bus_engine
  import hw_pkg::*, front_end_pkg::*;
(
    input logic [1:0] valid_i,
    input logic [1:0][31:0] word_i,

    `include "rtl/core/board_ports.svh"
);
  front_end_ctrl_t ctrl;
  protocol_t protocol;
  stream_t streams[Directions];

  toy_front_end u_front_end (.ctrl_i(ctrl), .protocol_o(protocol), .streams_o(streams), .*);
  bus_engine_core u_core (.front_end_ctrl_o(ctrl), .protocol_i(protocol), .streams_i(streams), .*);
endmodule
