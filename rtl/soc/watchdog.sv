// Makes the controller's reset, and remembers its cause. It cannot be switched off.
//
// Besides power and the firmware's request, two timers cause a reset. The watchdog's runs out after
// WatchdogTicks without a kick. The trial's runs while new firmware has not confirmed itself, and
// ignores kicks. It catches firmware that keeps kicking but does not work.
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
  logic [$clog2(WatchdogTicks+1)-1:0] watchdog_ticks_q;  // Since the last kick
  logic [$clog2(TrialTicks+1)-1:0] trial_ticks_q;  // Counts from 1; 0 if there is no trial
  logic [2:0] reset_cycles_q;  // For so many more cycles, rst_o is high
  logic watchdog_expired;
  logic trial_expired;

  assign rst_o = reset_cycles_q != '0;
  assign watchdog_expired = 32'(watchdog_ticks_q) == WatchdogTicks;
  assign trial_expired = 32'(trial_ticks_q) == TrialTicks;

  always_ff @(posedge clk_i) begin
    // Neither timer gets past its limit without a reset.
    assert (rst_o || (32'(watchdog_ticks_q) <= WatchdogTicks && 32'(trial_ticks_q) <= TrialTicks));

    if (tick_i) begin
      watchdog_ticks_q <= watchdog_ticks_q + 1'b1;
      if (trial_ticks_q != '0) trial_ticks_q <= trial_ticks_q + 1'b1;
    end
    if (start_trial_i && trial_ticks_q == '0) trial_ticks_q <= 1;
    if (kick_i || rst_o) watchdog_ticks_q <= '0;
    if (end_trial_i || rst_o) trial_ticks_q <= '0;

    if (power_rst_i) begin
      reset_cycles_q <= '1;
      cause_o <= RestartCausePower;
    end else if (rst_o) begin
      reset_cycles_q <= reset_cycles_q - 1'b1;
    end else if (restart_i || watchdog_expired || trial_expired) begin
      reset_cycles_q <= '1;
      cause_o <= restart_i ? RestartCauseRequest :
          watchdog_expired ? RestartCauseWatchdog : RestartCauseTrial;
    end
  end
endmodule
