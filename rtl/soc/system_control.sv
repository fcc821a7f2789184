// The `system` block of registers: reset, time, sleep, the lamps and the FPGA's configuration port.
//
// The firmware sleeps by writing a command, which the bus does not answer while asleep_o is high.
// The next tick, a USB event or the mailbox's doorbell ends the sleep.
module system_control
  import soc_pkg::*, soc_bus_pkg::*;
(
    input  logic clk_i,
    input  logic power_rst_i,
    output logic rst_o,        // For all else in the controller

    input  reg_request_t        request_i,
    output logic         [31:0] read_data_o,

    input logic         [31:0] board_i,
    input logic         [31:0] serial_i,
    input logic         [11:0] board_ram_mib_i,
    input system_pins_t        pins_i,
    input logic                tick_i,
    input logic                usb_wakes_i,      // A USB event is pending

    output logic                 asleep_o,
    output logic                 answer_o,       // Clears the mailbox's doorbell
    output leds_t                leds_o,
    output system_engine_image_t engine_image_o
);
  system_command_t command;
  restart_cause_e cause;
  logic [31:0] ticks_q;  // Since the last reset
  logic asleep_q;

  assign asleep_o = (asleep_q || command.sleep) && !usb_wakes_i && !pins_i.doorbell;
  assign answer_o = command.answer;

  system_registers u_registers (
      .clk_i,
      .rst_i          (rst_o),
      .request_i,
      .read_data_o,
      .board_i,
      .serial_i,
      .board_ram_mib_i,
      .restart_cause_i(cause),
      .ticks_i        (ticks_q),
      .pins_i,
      .leds_o,
      .command_o      (command),
      .engine_image_o
  );

  watchdog u_watchdog (
      .clk_i,
      .power_rst_i,
      .tick_i,
      .kick_i       (command.kick),
      .restart_i    (command.restart),
      .start_trial_i(command.start_trial),
      .end_trial_i  (command.end_trial),
      .rst_o,
      .cause_o      (cause)
  );

  always_ff @(posedge clk_i) begin
    assert (rst_o || !asleep_o || !(request_i.read || request_i.write));  // The CPU is held
    asleep_q <= asleep_o && !tick_i && !rst_o;
    ticks_q  <= rst_o ? '0 : ticks_q + 32'(tick_i);
  end
endmodule
