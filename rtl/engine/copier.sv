// Writes records, at one row of granules a cycle: a header, and then a body from an ingress buffer.
// Bodies leave each buffer in the order in which they came, so a command needs no address.
//
// The first read of a record starts one granule before its body, and the header takes the place of
// that granule. So header and body are in line at once, and only one rotation is needed, from the
// banks of the ingress buffer to those of the output buffer.
//
//   cycle  stage    does
//   0      Read     Addresses a row. A command stays here until its last row is read
//   1      Combine  ORs the two buffers and the inline granules, of which only one is not blank
//   2      Rotate   Gives count_o and row_o
module copier
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    // ready_o is a register, so it needs to know of a long command one cycle ahead.
    input  logic  next_is_long_i,  // The next command has more than Banks granules
    input  logic  valid_i,
    input  copy_t copy_i,
    output logic  ready_o,         // There is no command, or this is its last cycle

    // To the two ingress buffers, each a granule_ram.
    output logic             read_o,
    output logic [Banks-1:0] blank_o[Directions],
    output ingress_address_t read_address_o,
    input  row_t             read_banks_i[Directions],
    output granules_t        free_o[Directions],

    output row_count_t count_o,
    output row_t       row_o,  // Granule n of the run is at index n % Banks
    output logic       idle_o  // Nothing more will come after this cycle
);
  // Read.

  ingress_address_t [Directions-1:0] header_address_q;  // One before each buffer's oldest body
  logic continuing_q;  // This is not the command's first cycle
  ingress_address_t address_q;  // With continuing_q
  granules_t remaining_q;  // With continuing_q
  granules_t remaining;  // Granules of the record that have not been read
  logic source;
  bank_t header_bank;
  logic [Banks-1:0] inline_banks;  // These take the header or the inline body, and not the buffer
  bank_t output_bank_q;  // Where the record starts in the output buffer

  assign source = copy_i.source;
  assign header_bank = bank_t'(header_address_q[source]);
  assign remaining = continuing_q ? remaining_q : copy_i.granules;
  assign read_address_o = continuing_q ? address_q : header_address_q[source];
  assign read_o = valid_i;

  always_comb begin
    inline_banks = '0;
    inline_banks[header_bank] = !continuing_q;
    inline_banks[bank_t'(header_bank+1'b1)] = copy_i.has_inline_body;
    for (int i = 0; i < Directions; i++) begin
      blank_o[i] = !valid_i ? '0 : source == 1'(i) ? inline_banks : '1;
    end
  end

  // What the combine stage gets. The header and an inline body are neighbours, so one of them is
  // for an even bank and the other for an odd one.
  row_count_t read_count_q;
  bank_t read_rotation_q;
  logic [Banks-1:0] inline_banks_q;
  granule_t [1:0] inline_granules_q;

  always_ff @(posedge clk_i) begin
    read_count_q <= '0;
    for (int i = 0; i < Directions; i++) free_o[i] <= '0;
    if (valid_i) begin
      read_count_q <= ready_o ? row_count_t'(remaining) : row_count_t'(Banks);
      read_rotation_q <= bank_t'(read_address_o) - output_bank_q;
      inline_banks_q <= inline_banks;
      inline_granules_q <= header_bank[0] ? {copy_i.header, copy_i.inline_body} :
          {copy_i.inline_body, copy_i.header};
      address_q <= read_address_o + ingress_address_t'(Banks);
      remaining_q <= remaining - granules_t'(Banks);
      continuing_q <= !ready_o;
      if (ready_o) begin
        header_address_q[source] <=
            header_address_q[source] + ingress_address_t'(copy_i.free_granules);
        free_o[source] <= copy_i.free_granules;
        output_bank_q <= output_bank_q + bank_t'(remaining);
      end
    end
    ready_o <= ready_o ? !next_is_long_i : remaining <= granules_t'(2 * Banks);

    if (rst_i) begin
      ready_o <= 1'b1;
      header_address_q <= '1;
      continuing_q <= 1'b0;
      {read_count_q, output_bank_q} <= '0;
    end

    // ready_o was predicted rightly.
    assert (rst_i || ready_o == (!valid_i || remaining <= granules_t'(Banks)));
    // No more of a body is copied than is freed.
    assert (rst_i || !valid_i || copy_i.has_inline_body ||
            copy_i.granules <= copy_i.free_granules + 1'b1);
  end

  // Combine, and rotate.

  row_t banks_q;
  bank_t rotation_q;

  always_ff @(posedge clk_i) begin
    if (read_count_q != '0) begin
      for (int i = 0; i < Banks; i++) begin
        banks_q[i] <= read_banks_i[0][i] | read_banks_i[1][i] |
            (inline_banks_q[i] ? inline_granules_q[i%2] : '0);
      end
    end
    rotation_q <= read_rotation_q;
    count_o <= rst_i ? '0 : read_count_q;
  end

  // By multiples of four banks, and then by up to three. With sixteen banks, that takes far fewer
  // multiplexers than one step would.
  always_comb begin
    row_t coarse;
    bank_t fours, ones;
    ones = bank_t'(rotation_q[1:0]);
    fours = IsWide ? rotation_q ^ ones : '0;
    for (int i = 0; i < Banks; i++) coarse[i] = banks_q[bank_t'(bank_t'(i)+fours)];
    for (int i = 0; i < Banks; i++) row_o[i] = coarse[bank_t'(bank_t'(i)+ones)];
  end

  assign idle_o = !valid_i && read_count_q == '0;
endmodule
