// Makes the controller's reset, from power, a request or one of two times. It cannot be switched
// off. The trial's time catches firmware that kicks but never gets as far as confirming itself.
module watchdog
  import soc_pkg::*;
(
    input logic clk_i,
    input logic power_rst_i,
    input logic tick_i,

    input logic kick_i,
    input logic restart_i,
    input logic start_trial_i,
    input logic end_trial_i,

    output logic           rst_o,
    output restart_cause_e cause_o
);
  logic [$clog2(WatchdogTicks+1)-1:0] unkicked_q;
  logic [$clog2(TrialTicks+1)-1:0] on_trial_q;  // 0 if there is none
  logic [2:0] reset_cycles_q;
  logic starved, overdue;

  assign rst_o   = reset_cycles_q != '0;
  assign starved = 32'(unkicked_q) == WatchdogTicks;
  assign overdue = 32'(on_trial_q) == TrialTicks;

  always_ff @(posedge clk_i) begin
    if (tick_i) begin
      unkicked_q <= unkicked_q + 1'b1;
      if (on_trial_q != '0) on_trial_q <= on_trial_q + 1'b1;
    end
    if (start_trial_i && on_trial_q == '0) on_trial_q <= 1;
    if (kick_i || rst_o) unkicked_q <= '0;
    if (end_trial_i || rst_o) on_trial_q <= '0;

    if (power_rst_i) begin
      reset_cycles_q <= '1;
      cause_o <= RestartCausePower;
    end else if (rst_o) begin
      reset_cycles_q <= reset_cycles_q - 1'b1;
    end else if (restart_i || starved || overdue) begin
      reset_cycles_q <= '1;
      cause_o <= restart_i ? RestartCauseRequest :
          starved ? RestartCauseWatchdog : RestartCauseTrial;
    end
  end
endmodule
