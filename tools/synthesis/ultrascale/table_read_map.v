// A Yosys technology map, after which the `timed_` cells get their old names back.
// The mapper knows no path through UltraScale's LUT RAM. It would take the data for early, and the
// address for the end of a path. So each read port gets a table_read cell, which joins the two.
`define TIMED_TABLE(NAME, TIMED, ADDRESS_BITS, DATA_BITS) \
  module NAME ( \
      input [ADDRESS_BITS-1:0] ADDRA, ADDRB, ADDRC, ADDRD, ADDRE, ADDRF, ADDRG, ADDRH, \
      input [DATA_BITS-1:0] DIA, DIB, DIC, DID, DIE, DIF, DIG, DIH, \
      output [DATA_BITS-1:0] DOA, DOB, DOC, DOD, DOE, DOF, DOG, DOH, \
      input WCLK, WE); \
    parameter INIT_A = 0, INIT_B = 0, INIT_C = 0, INIT_D = 0; \
    parameter INIT_E = 0, INIT_F = 0, INIT_G = 0, INIT_H = 0; \
    parameter IS_WCLK_INVERTED = 0; \
    wire [DATA_BITS-1:0] a, b, c, d, e, f, g, h; \
    TIMED _TECHMAP_REPLACE_ ( \
        .DOA(a), .DOB(b), .DOC(c), .DOD(d), .DOE(e), .DOF(f), .DOG(g), .DOH(h), \
        .ADDRA(ADDRA), .ADDRB(ADDRB), .ADDRC(ADDRC), .ADDRD(ADDRD), \
        .ADDRE(ADDRE), .ADDRF(ADDRF), .ADDRG(ADDRG), .ADDRH(ADDRH), \
        .DIA(DIA), .DIB(DIB), .DIC(DIC), .DID(DID), .DIE(DIE), .DIF(DIF), .DIG(DIG), .DIH(DIH), \
        .WCLK(WCLK), .WE(WE)); \
    wire [8*ADDRESS_BITS-1:0] addresses = {ADDRH, ADDRG, ADDRF, ADDRE, ADDRD, ADDRC, ADDRB, ADDRA}; \
    wire [8*DATA_BITS-1:0] early = {h, g, f, e, d, c, b, a}, late; \
    assign {DOH, DOG, DOF, DOE, DOD, DOC, DOB, DOA} = late; \
    genvar i; \
    for (i = 0; i < 8 * DATA_BITS; i = i + 1) begin : g_bit \
      wire [5:0] address = addresses[i/DATA_BITS*ADDRESS_BITS+:ADDRESS_BITS]; \
      table_read u_read (.ADDRESS(address), .A(early[i]), .Y(late[i])); \
    end \
  endmodule

`TIMED_TABLE(RAM32M16, timed_32, 5, 2)
`TIMED_TABLE(RAM64M8, timed_64, 6, 1)
