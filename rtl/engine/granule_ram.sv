// A ring of granules in banks. In one cycle, as many consecutive granules as there are banks can be
// written from any address, and as many read.
//
// The data ports are ordered by bank: the granule at an address is at index address % Banks. So
// with four banks, a read at address 6 gives the granules 8, 9, 6 and 7, at the indices 0 to 3.
module granule_ram
  import engine_pkg::*;
#(
    parameter int unsigned Granules = 2048  // A power of two
) (
    input logic clk_i,

    input row_count_t                  write_count_i,
    input logic [$clog2(Granules)-1:0] write_address_i,
    input row_t                        write_banks_i,

    // The data comes a cycle later, and stays until the next read or blank. A granule that is
    // written in the cycle of its read is undefined.
    input  logic                        read_i,
    input  logic [Banks-1:0]            blank_i,  // These banks give zeros instead
    input  logic [$clog2(Granules)-1:0] read_address_i,
    output row_t                        read_banks_o
);
  localparam int unsigned RowBits = $clog2(Granules / Banks);

  typedef logic [$clog2(Granules)-1:0] address_t;

  // The banks before the one at the address have their granule in the next row.
  function automatic logic [RowBits-1:0] row_of(input address_t address, input bank_t bank);
    return address[$bits(bank)+:RowBits] + RowBits'({1'b0, bank_t'(address)} > {1'b0, bank});
  endfunction

  for (genvar bank = 0; bank < Banks; bank++) begin : g_bank
    (* ram_style = "block", no_rw_check *) granule_t memory_q[Granules/Banks];

    always_ff @(posedge clk_i) begin
      if (blank_i[bank]) read_banks_o[bank] <= '0;
      else if (read_i) read_banks_o[bank] <= memory_q[row_of(read_address_i, bank_t'(bank))];
      if ({1'b0, bank_t'(bank) - bank_t'(write_address_i)} < write_count_i) begin
        memory_q[row_of(write_address_i, bank_t'(bank))] <= write_banks_i[bank];
      end
    end
  end

  // No bank has to take two granules at once.
  always_ff @(posedge clk_i) assert (32'(write_count_i) <= Banks);
endmodule
