// The `usb` block of registers, and the two endpoints behind it. It sends each transaction of the
// USB core to its endpoint, and stalls those for endpoints that do not exist.
module usb_device
  import soc_pkg::*, soc_bus_pkg::*, usb_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    // The CPU's accesses to the registers and to endpoint 0's buffers. request_i has the address
    // and the data for both.
    input  reg_request_t        request_i,
    output logic         [31:0] read_data_o,
    input  logic                buffer_read_i,
    input  logic                buffer_write_i,
    output logic         [31:0] buffer_data_o,
    output logic                wakes_o,         // An event waits for the firmware
    output logic                filling_o,       // The bulk endpoint is reading the RAM

    // The USB core; see usb_pkg
    input  logic             bus_reset_i,
    input  logic       [3:0] endpoint_i,   // Stays through the transaction
    input  from_core_t       core_i,
    output to_core_t         core_o,
    output logic             attach_o,
    output logic       [6:0] address_o,
    output logic       [2:0] test_mode_o,
    input  logic             full_speed_i,  // Changes only with a bus reset

    // The bulk endpoint's reads of the board's RAM
    output logic        read_o,
    input  logic        read_taken_i,
    output logic [29:0] read_word_o,
    input  logic        read_done_i,
    input  logic [31:0] read_data_i
);
  // Endpoint 0
  usb_control_t control;
  usb_events_t events;
  usb_events_t clear;
  logic [63:0] setup;
  logic [6:0] received_bytes;
  to_core_t from_control;

  // Endpoint 1
  logic is_bulk;  // The transaction is for it
  logic bulk_open;
  logic bulk_start;
  logic [29:0] first_word;
  logic [29:0] words;
  logic [3:0] unused_alignment;
  to_core_t from_bulk;

  always_ff @(posedge clk_i) begin
    assert (rst_i || $onehot0({core_i.starts, core_i.step, core_i.good}));
  end

  assign wakes_o = events != '0;
  assign is_bulk = endpoint_i == 4'd1 && core_i.token == UsbTokenIn;
  assign core_o = endpoint_i == '0 ? from_control :
      is_bulk ? from_bulk : '{answer: UsbAnswerStall, default: '0};

  usb_registers u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .read_data_o,
      .attach_o,
      .device_address_o(address_o),
      .events_i        (events),
      .events_clear_o  (clear),
      .setup_i         (setup),
      .received_bytes_i(received_bytes),
      .control_o       (control),
      .bulk_open_o     (bulk_open),
      .bulk_address_o  ({first_word, unused_alignment[1:0]}),
      .bulk_bytes_o    ({words, unused_alignment[3:2]}),
      .bulk_start_o    (bulk_start),
      .full_speed_i,
      .test_mode_o
  );

  usb_control_endpoint u_control (
      .clk_i,
      .rst_i,
      .bus_reset_i,
      .core_i          (endpoint_i == '0 ? core_i : '0),
      .core_o          (from_control),
      .control_i       (control),
      .clear_i         (clear),
      .events_o        (events),
      .setup_o         (setup),
      .received_bytes_o(received_bytes),
      .cpu_read_i      (buffer_read_i),
      .cpu_write_i     (buffer_write_i),
      .cpu_word_i      (request_i.address[5:2]),
      .cpu_data_i      (request_i.data),
      .cpu_data_o      (buffer_data_o)
  );

  usb_bulk_endpoint u_bulk (
      .clk_i,
      .rst_i,
      .token_i     (is_bulk && core_i.starts),
      .step_i      (is_bulk && core_i.step),
      .acked_i     (is_bulk && core_i.good),
      .core_o      (from_bulk),
      .full_speed_i,
      .open_i      (bulk_open),
      .start_i     (bulk_start),
      .first_word_i(first_word),
      .words_i     (words),
      .filling_o,
      .read_o,
      .read_taken_i,
      .read_word_o,
      .read_done_i,
      .read_data_i
  );
endmodule
