// The life of a run. Settings can change only while it is idle, and all that lies between the
// front ends and the output buffer is held in reset unless it is recording.
module run_control
  import hw_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic         arm_i,
    input logic         abort_i,
    input logic         ended_i,
    input stop_reason_e end_reason_i,
    input logic         bus_error_i,
    input logic         bus_quiet_i,
    input logic         all_committed_i,

    output logic         clear_o,        // Before a run, and in reset
    output run_state_e   state_o,
    output logic         flush_o,        // The state is not `recording`
    output stop_reason_e stop_reason_o,
    output logic         done_o
);
  logic arming_q;

  assign clear_o = arming_q || rst_i;

  // flush_o goes all over the chip, so it has a flip-flop of its own.
  task automatic enter(input run_state_e state);
    state_o <= state;
    flush_o <= state != RunStateRecording;
  endtask

  always_ff @(posedge clk_i) begin
    arming_q <= 1'b0;
    done_o   <= 1'b0;
    if (rst_i) begin
      enter(RunStateIdle);
      stop_reason_o <= StopReasonNone;
    end else if (state_o == RunStateIdle) begin
      arming_q <= arm_i && !arming_q;
      if (arming_q) begin
        enter(RunStateRecording);
        stop_reason_o <= StopReasonNone;
      end
    end else if (state_o != RunStateHalting && (bus_error_i || abort_i)) begin
      enter(RunStateHalting);
      stop_reason_o <= bus_error_i ? StopReasonBusError : StopReasonAborted;
    end else if (state_o == RunStateRecording) begin
      if (ended_i) begin
        enter(RunStateDraining);
        stop_reason_o <= end_reason_i;
      end
    end else if (bus_quiet_i && (all_committed_i || state_o == RunStateHalting)) begin
      enter(RunStateIdle);
      done_o  <= 1'b1;
    end
  end
endmodule
