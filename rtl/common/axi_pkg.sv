// The AXI buses, as structs. A request holds all that the master drives, and a response all that
// the slave drives. Only a top level has them as separate wires. dma_pkg has the rest of the DMA's
// bus, which depends on the engine's width.
//
// The widest field of a struct comes last, where it starts on a machine word in simulation.
package axi_pkg;
  typedef logic [1:0] axi_resp_t;

  // Not every design uses every constant.
  /* verilator lint_off UNUSEDPARAM */
  localparam axi_resp_t AxiOkay = 2'b00;
  localparam axi_resp_t AxiSlaveError = 2'b10;
  localparam logic [1:0] AxiBurstIncr = 2'b01;
  /* verilator lint_on UNUSEDPARAM */

  // AXI4-Lite, for the registers.
  typedef struct packed {
    logic        aw_valid;
    logic        w_valid;
    logic        b_ready;
    logic        ar_valid;
    logic        r_ready;
    logic [3:0]  w_strb;
    logic [15:0] aw_addr;
    logic [15:0] ar_addr;
    logic [31:0] w_data;
  } axil_req_t;

  typedef struct packed {
    logic        aw_ready;
    logic        w_ready;
    logic        b_valid;
    logic        ar_ready;
    logic        r_valid;
    axi_resp_t   b_resp;
    axi_resp_t   r_resp;
    logic [31:0] r_data;
  } axil_rsp_t;

  // AXI4 with a single ID, for DMA. The channels AW and AR carry the same fields.
  typedef struct packed {
    logic [1:0]  burst;
    logic [2:0]  size;
    logic [7:0]  len;    // The number of beats, less one
    logic [63:0] addr;
  } axi_ax_t;
endpackage
