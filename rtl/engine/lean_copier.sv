// The copier of a lean engine. It writes one granule a cycle, from one ingress buffer, and so needs
// neither banks nor a rotation.
//
//   cycle  stage   does
//   0      Read    Addresses one granule of the body. A command stays here until its last is read
//   1      Choose  Gives that granule, the header or the inline body on granule_o
module lean_copier
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    // ready_o is a register, so it needs to know of a long command one cycle ahead.
    input  logic  next_is_long_i,  // The next command has more than one granule
    input  logic  valid_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  copy_t copy_i,          // Its source is always 0
    /* verilator lint_on UNUSEDSIGNAL */
    output logic  ready_o,         // There is no command, or this is its last cycle

    output logic             read_o,
    output ingress_address_t read_address_o,
    input  granule_t         read_data_i,
    output granules_t        free_o,

    output logic     valid_o,
    output granule_t granule_o,
    output logic     idle_o      // Nothing more will come after this cycle
);
  ingress_address_t header_address_q;  // One before the oldest body
  granules_t index_q;                  // Of the granule that is read. The header is granule 0
  logic is_inline_q;
  granule_t inline_q;

  assign read_o = valid_i;
  assign read_address_o = header_address_q + ingress_address_t'(index_q);
  assign granule_o = is_inline_q ? inline_q : read_data_i;
  assign idle_o = !valid_i;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && copy_i.granules != '0;
    is_inline_q <= index_q == '0 || copy_i.has_inline_body;
    inline_q <= index_q == '0 ? copy_i.header : copy_i.inline_body;
    index_q <= ready_o ? '0 : index_q + 1'b1;
    ready_o <= ready_o ? !next_is_long_i : index_q + 2 == copy_i.granules;
    free_o <= '0;
    if (valid_i && ready_o) begin
      header_address_q <= header_address_q + ingress_address_t'(copy_i.free_granules);
      free_o <= copy_i.free_granules;
    end

    if (rst_i) begin
      ready_o <= 1'b1;
      header_address_q <= '1;
      {valid_o, index_q} <= '0;
    end

    // ready_o was predicted rightly.
    assert (rst_i || ready_o == (!valid_i || index_q + 1'b1 >= copy_i.granules));
  end
endmodule
