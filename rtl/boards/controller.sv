// The board's controller: a RISC-V CPU with its memories and devices. It is a chip of its own,
// since it loads the BusEngine's FPGA and must work while that is empty.
// docs/internals/controller.md has a diagram.
//
// All ports are synchronous to clk_i, except button_i and the three inputs named engine_*.
module controller
  import axi_pkg::*, soc_pkg::*, soc_bus_pkg::*, usb_pkg::*;
#(
    parameter string RomFile = ""
) (
    input  logic clk_i,
    input  logic power_rst_i,
    input  logic tick_i,       // For one cycle, TickHz times a second
    output logic idle_o,       // Nothing will change until an input does, so the clock may stop

    input  logic [31:0] board_i,
    input  logic [31:0] serial_i,
    input  logic [11:0] board_ram_mib_i,
    input  logic        button_i,
    output logic [ 3:0] leds_o,

    output logic flash_select_no,
    output logic flash_sck_o,
    output logic flash_mosi_o,
    input  logic flash_miso_i,

    // To a USB core; see usb_pkg. Endpoint and token stay through a transaction.
    output logic        usb_attach_o,
    output logic [ 6:0] usb_address_o,
    output logic [ 2:0] usb_test_mode_o,
    input  logic        usb_full_speed_i,
    input  logic        usb_reset_i,
    input  logic [ 3:0] usb_endpoint_i,
    input  logic [ 1:0] usb_token_i,
    input  logic        usb_starts_i,
    input  logic        usb_step_i,
    input  logic [31:0] usb_data_i,
    input  logic        usb_good_i,
    input  logic [ 6:0] usb_bytes_i,
    output logic [ 1:0] usb_answer_o,
    output logic [ 9:0] usb_bytes_o,
    output logic [31:0] usb_data_o,

    // From a PCIe core's BAR 1; see mailbox
    input  logic        mailbox_select_i,
    input  logic        mailbox_write_i,
    input  logic [ 9:0] mailbox_word_i,
    input  logic [31:0] mailbox_data_i,
    output logic [31:0] mailbox_data_o,

    // The FPGA's configuration port, and the BusEngine's state
    output logic       engine_clear_o,
    output logic       engine_byte_valid_o,
    output logic       engine_byte_last_o,
    output logic [7:0] engine_byte_o,
    input  logic       engine_ready_i,
    input  logic       engine_recording_i,
    input  logic       engine_triggered_i,

    // AXI4-Lite master. One address serves both channels, all bytes of a word are written, and it
    // is always ready for responses.
    output logic [15:0] m_address_o,
    output logic        m_awvalid_o,
    input  logic        m_awready_i,
    output logic        m_wvalid_o,
    input  logic        m_wready_i,
    output logic [31:0] m_wdata_o,
    input  logic        m_bvalid_i,
    output logic        m_arvalid_o,
    input  logic        m_arready_i,
    input  logic        m_rvalid_i,
    input  logic [31:0] m_rdata_i,

    // To the memory controller; see board_ram_port
    output logic        ram_valid_o,
    input  logic        ram_ready_i,
    output logic [28:0] ram_word_o,
    output logic [ 3:0] ram_strobes_o,
    output logic [31:0] ram_data_o,
    input  logic        ram_done_i,
    input  logic [31:0] ram_data_i
);
  logic rst;
  logic asleep;
  system_pins_t pins;

  // The CPU's bus. Each device has a select, and its data or its answer.
  request_t request;
  logic writes;
  answer_t answer;
  logic to_endpoint;
  logic [31:0] endpoint_data;
  logic to_mailbox;
  logic [31:0] mailbox_data;
  logic to_engine;
  answer_t engine_answer;
  logic to_board_ram;
  answer_t board_ram_answer;

  // The register files, and what each has read.
  reg_request_t registers;
  logic [31:0] system_data;
  logic [31:0] flash_data;
  logic [31:0] usb_data;

  logic flash_select;
  flash_transfer_t flash_transfer;
  logic flash_busy;
  logic [31:0] flash_received;

  logic mailbox_answer;
  logic usb_wakes;

  // The bulk endpoint's reads.
  logic bulk_filling;
  logic bulk_read;
  logic bulk_taken;
  logic bulk_done;

  // The RAM has fewer address bits, and the ports leave out AXI's constant signals.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [29:0] bulk_word;
  axil_req_t axil_req;
  /* verilator lint_on UNUSEDSIGNAL */
  axil_rsp_t axil_rsp;

  assign writes = request.strobes != '0;
  assign idle_o = asleep && !bulk_filling;
  assign engine_clear_o = rst;
  assign flash_select_no = !flash_select;

  assign m_address_o = axil_req.aw_addr;
  assign m_awvalid_o = axil_req.aw_valid;
  assign m_wvalid_o = axil_req.w_valid;
  assign m_wdata_o = axil_req.w_data;
  assign m_arvalid_o = axil_req.ar_valid;
  assign axil_rsp = '{aw_ready: m_awready_i, w_ready: m_wready_i, b_valid: m_bvalid_i,
                      ar_ready: m_arready_i, r_valid: m_rvalid_i, r_data: m_rdata_i, default: '0};

  rv32_core #(
      .StartAddress(RomBase)
  ) u_cpu (
      .clk_i,
      .rst_i    (rst),
      .request_o(request),
      .answer_i (answer)
  );

  soc_bus #(
      .RomFile(RomFile)
  ) u_bus (
      .clk_i,
      .rst_i             (rst),
      .request_i         (request),
      .answer_o          (answer),
      .registers_o       (registers),
      .register_data_i   (system_data | flash_data | usb_data),
      .hold_i            (asleep || flash_busy),
      .to_endpoint_o     (to_endpoint),
      .endpoint_data_i   (endpoint_data),
      .to_mailbox_o      (to_mailbox),
      .mailbox_data_i    (mailbox_data),
      .to_engine_o       (to_engine),
      .engine_answer_i   (engine_answer),
      .to_board_ram_o    (to_board_ram),
      .board_ram_answer_i(board_ram_answer)
  );

  cdc_sync #(
      .Width(4)
  ) u_pins (
      .clk_i,
      .d_i({button_i, engine_ready_i, engine_recording_i, engine_triggered_i}),
      .q_o({pins.button, pins.engine_ready, pins.recording, pins.triggered})
  );

  system_control u_system (
      .clk_i,
      .power_rst_i,
      .rst_o         (rst),
      .request_i     (registers),
      .read_data_o   (system_data),
      .board_i,
      .serial_i,
      .board_ram_mib_i,
      .pins_i        (pins),
      .tick_i,
      .usb_wakes_i   (usb_wakes),
      .asleep_o      (asleep),
      .answer_o      (mailbox_answer),
      .leds_o,
      .engine_image_o({engine_byte_last_o, engine_byte_valid_o, engine_byte_o})
  );

  flash_registers u_flash_registers (
      .clk_i,
      .rst_i      (rst),
      .request_i  (registers),
      .read_data_o(flash_data),
      .select_o   (flash_select),
      .transfer_o (flash_transfer),
      .received_i (flash_received)
  );

  spi_master u_flash (
      .clk_i,
      .rst_i     (rst),
      .transfer_i(flash_transfer),
      .busy_o    (flash_busy),
      .received_o(flash_received),
      .sck_o     (flash_sck_o),
      .mosi_o    (flash_mosi_o),
      .miso_i    (flash_miso_i)
  );

  usb_device u_usb (
      .clk_i,
      .rst_i         (rst),
      .request_i     (registers),
      .read_data_o   (usb_data),
      .buffer_read_i (to_endpoint && !writes),
      .buffer_write_i(to_endpoint && writes),
      .buffer_data_o (endpoint_data),
      .wakes_o       (usb_wakes),
      .filling_o     (bulk_filling),
      .bus_reset_i   (usb_reset_i),
      .endpoint_i    (usb_endpoint_i),
      .core_i        ({usb_starts_i, usb_token_i, usb_step_i, usb_data_i, usb_good_i, usb_bytes_i}),
      .core_o        ({usb_answer_o, usb_bytes_o, usb_data_o}),
      .attach_o      (usb_attach_o),
      .address_o     (usb_address_o),
      .test_mode_o   (usb_test_mode_o),
      .full_speed_i  (usb_full_speed_i),
      .read_o        (bulk_read),
      .read_taken_i  (bulk_taken),
      .read_word_o   (bulk_word),
      .read_done_i   (bulk_done),
      .read_data_i   (ram_data_i)
  );

  mailbox u_mailbox (
      .clk_i,
      .power_rst_i,
      .cpu_select_i (to_mailbox),
      .cpu_word_i   (request.address[2+:$clog2(MailboxBytes)-2]),
      .cpu_strobes_i(request.strobes),
      .cpu_data_i   (request.data),
      .cpu_data_o   (mailbox_data),
      .answer_i     (mailbox_answer),
      .doorbell_o   (pins.doorbell),
      .host_select_i(mailbox_select_i),
      .host_write_i (mailbox_write_i),
      .host_word_i  (mailbox_word_i),
      .host_data_i  (mailbox_data_i),
      .host_data_o  (mailbox_data_o)
  );

  axil_master u_engine_port (
      .clk_i,
      .rst_i     (rst),
      .present_i (pins.engine_ready),
      .start_i   (to_engine),
      .write_i   (writes),
      .address_i (request.address[15:0]),
      .data_i    (request.data),
      .answer_o  (engine_answer),
      .axil_req_o(axil_req),
      .axil_rsp_i(axil_rsp)
  );

  board_ram_port u_ram_port (
      .clk_i,
      .rst_i        (rst),
      .cpu_start_i  (to_board_ram),
      .cpu_strobes_i(request.strobes),
      .cpu_word_i   (request.address[30:2]),
      .cpu_data_i   (request.data),
      .cpu_answer_o (board_ram_answer),
      .bulk_read_i  (bulk_read),
      .bulk_word_i  (bulk_word[28:0]),
      .bulk_taken_o (bulk_taken),
      .bulk_done_o  (bulk_done),
      .valid_o      (ram_valid_o),
      .ready_i      (ram_ready_i),
      .word_o       (ram_word_o),
      .strobes_o    (ram_strobes_o),
      .data_o       (ram_data_o),
      .done_i       (ram_done_i),
      .data_i       (ram_data_i)
  );
endmodule
