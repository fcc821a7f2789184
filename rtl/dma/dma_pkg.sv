// The DMA's AXI4 bus, whose data is as wide as the engine needs.
package dma_pkg;
  import axi_pkg::*, engine_pkg::*;

  typedef logic [8*BusBytes-1:0] bus_data_t;
  typedef logic [BusBytes-1:0] bus_strobes_t;

  typedef struct packed {
    logic         last;
    bus_strobes_t strb;
    bus_data_t    data;
  } axi_w_t;

  typedef struct packed {
    logic    aw_valid;
    logic    w_valid;
    logic    b_ready;
    logic    ar_valid;
    logic    r_ready;
    axi_ax_t aw;
    axi_ax_t ar;
    axi_w_t  w;
  } axi_req_t;

  typedef struct packed {
    logic      aw_ready;
    logic      w_ready;
    logic      b_valid;
    logic      ar_ready;
    logic      r_valid;
    axi_resp_t b_resp;
    axi_resp_t r_resp;
    bus_data_t r_data;
  } axi_rsp_t;
endpackage
