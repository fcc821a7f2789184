// The CPU's address decoder, with the ROM and the RAM. The top four bits of an address choose its
// region; spec/controller.toml has the map. A request to an address that no region has is never
// answered, so the CPU waits until the watchdog restarts it.
module soc_bus
  import soc_pkg::*, soc_bus_pkg::*;
#(
    parameter string RomFile = ""
) (
    input logic clk_i,
    input logic rst_i,

    input  request_t request_i,
    output answer_t  answer_o,

    // The register files. A write is answered a cycle later than a read, so that a command that it
    // gives can raise hold_i. No answer comes while that is high.
    output reg_request_t        registers_o,
    input  logic         [31:0] register_data_i,
    input  logic                hold_i,

    // These two regions answer in the next cycle.
    output logic        to_endpoint_o,
    input  logic [31:0] endpoint_data_i,
    output logic        to_mailbox_o,
    input  logic [31:0] mailbox_data_i,

    // These two say when they are done.
    output logic    to_engine_o,
    input  answer_t engine_answer_i,
    output logic    to_board_ram_o,
    input  answer_t board_ram_answer_i
);
  typedef logic [3:0] region_t;

  function automatic logic goes_to(input region_t region);
    return request_i.valid && request_i.address[31:28] == region;
  endfunction

  logic writes;
  logic pending_q;  // A request waits for its answer
  region_t region_q;  // Of that request
  logic writing_q;  // A register was written in the cycle before
  logic [31:0] rom_data;
  logic [31:0] ram_data;

  assign writes = request_i.strobes != '0;
  assign to_endpoint_o = goes_to(EndpointBase[31:28]);
  assign to_mailbox_o = goes_to(MailboxBase[31:28]);
  assign to_engine_o = goes_to(EngineBase[31:28]);
  assign to_board_ram_o = request_i.valid && request_i.address >= BoardRamBase;
  assign registers_o = '{
          write: goes_to(RegisterBase[31:28]) && writes,
          read: goes_to(RegisterBase[31:28]) && !writes,
          address: request_i.address[15:0],
          data: request_i.data
      };

  word_memory #(
      .Words(RomBytes / 4),
      .IsRom(1'b1),
      .File (RomFile)
  ) u_rom (
      .clk_i,
      .select_i (goes_to(RomBase[31:28])),
      .address_i(request_i.address[2+:$clog2(RomBytes/4)]),
      .strobes_i('0),
      .data_i   ('0),
      .data_o   (rom_data)
  );

  word_memory #(
      .Words(RamBytes / 4)
  ) u_ram (
      .clk_i,
      .select_i (goes_to(RamBase[31:28])),
      .address_i(request_i.address[2+:$clog2(RamBytes/4)]),
      .strobes_i(request_i.strobes),
      .data_i   (request_i.data),
      .data_o   (ram_data)
  );

  always_comb begin
    case (region_q)
      RomBase[31:28]: answer_o = {pending_q, rom_data};
      RamBase[31:28]: answer_o = {pending_q, ram_data};
      RegisterBase[31:28]: answer_o = {pending_q && !writing_q && !hold_i, register_data_i};
      EndpointBase[31:28]: answer_o = {pending_q, endpoint_data_i};
      MailboxBase[31:28]: answer_o = {pending_q, mailbox_data_i};
      EngineBase[31:28]: answer_o = engine_answer_i;
      default: answer_o = board_ram_answer_i;
    endcase
  end

  always_ff @(posedge clk_i) begin
    // One request at a time, and one answer for each.
    assert (rst_i || !request_i.valid || !pending_q || answer_o.done);
    assert (rst_i || !answer_o.done || pending_q);
    writing_q <= registers_o.write;
    pending_q <= (request_i.valid || (pending_q && !answer_o.done)) && !rst_i;
    if (request_i.valid) region_q <= request_i.address[31:28];
  end
endmodule
