// The cells of rtl/common, side by side. They share the input data_i.
module common_cells (
    input logic        clk_i,
    input logic        rst_i,
    input logic [15:0] data_i,

    // Index 0 is a sync_fifo, and index 1 a deep_fifo.
    input  logic        fifo_push_i [2],
    input  logic        fifo_pop_i  [2],
    output logic        fifo_valid_o[2],
    output logic [15:0] fifo_data_o [2],
    output logic [ 3:0] fifo_level_o[2],

    input  logic        read_i,
    input  logic [ 3:0] read_address_i,
    input  logic        write_i,
    input  logic [ 3:0] write_address_i,
    output logic [15:0] ram_data_o,
    output logic [ 7:0] rom_data_o,  // The words at write_address_i and read_address_i

    output logic [15:0] synced_o,

    input  logic        stream_clk_i,
    output logic        stream_valid_o,
    output logic [15:0] stream_data_o,
    output logic        stream_overrun_o,

    input  logic         crc_valid_i,
    input  logic         crc_first_i,
    input  logic [127:0] crc_data_i,
    input  logic [  3:0] crc_count_i,
    output logic         crc_good_o
);
  sync_fifo #(.Width(16), .Depth(8)) u_sync_fifo (
      .clk_i, .rst_i, .push_i(fifo_push_i[0]), .data_i, .valid_o(fifo_valid_o[0]),
      .data_o(fifo_data_o[0]), .pop_i(fifo_pop_i[0]), .level_o(fifo_level_o[0]));

  deep_fifo #(.Width(16), .Depth(8)) u_deep_fifo (
      .clk_i, .rst_i, .push_i(fifo_push_i[1]), .data_i, .valid_o(fifo_valid_o[1]),
      .data_o(fifo_data_o[1]), .pop_i(fifo_pop_i[1]), .level_o(fifo_level_o[1]));

  two_port_ram #(.Width(16), .Depth(16)) u_ram (
      .clk_i, .write_i, .write_address_i, .write_data_i(data_i), .read_i, .read_address_i,
      .read_data_o(ram_data_o));

  rom #(.Width(4), .Depth(16), .Contents(64'h0123456789abcdef)) u_rom (
      .clk_i, .read_i, .address_i({write_address_i, read_address_i}), .data_o(rom_data_o));

  cdc_sync #(.Width(16)) u_sync (.clk_i, .d_i(data_i), .q_o(synced_o));

  cdc_stream #(.Width(16)) u_stream (
      .write_clk_i(stream_clk_i), .write_data_i(data_i), .read_clk_i(clk_i), .read_rst_i(rst_i),
      .read_valid_o(stream_valid_o), .read_data_o(stream_data_o), .overrun_o(stream_overrun_o));

  crc_step #(.Width(32), .Polynomial(32'hEDB88320)) u_crc (
      .clk_i, .valid_i(crc_valid_i), .first_i(crc_first_i), .data_i(crc_data_i),
      .count_i(crc_count_i), .good_o(crc_good_o));
endmodule
