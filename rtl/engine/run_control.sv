// The life of a run. Settings can change only while it is idle. Everything between the front ends
// and the output buffer is held in reset unless it is recording.
//
//   Idle --arm--> Recording --last record written--> Draining --all in memory--> Idle
//                     |                                  |
//                     +-------- abort or bus error ------+--> Halting --bus quiet--> Idle
module run_control
  import hw_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic         arm_i,  // Ignored unless idle
    input logic         abort_i,  // Ignored if idle
    input logic         ended_i,  // The run's last record has been written to the output buffer
    input stop_reason_e end_reason_i,  // With ended_i
    input logic         bus_error_i,
    input logic         bus_quiet_i,  // No bus transfer is open
    input logic         all_committed_i,  // Every record has reached memory

    output logic         clear_o,  // High in reset, and for one cycle before a run
    output logic         restart_o,  // As clear_o, but a cycle behind the reset
    output run_state_e   state_o,
    output logic         flush_o,  // The state is not RunStateRecording
    output stop_reason_e stop_reason_o,
    output logic         done_o    // One cycle, on the return to idle
);
  logic arming;
  logic arming_q;

  assign arming = !rst_i && state_o == RunStateIdle && arm_i && !arming_q;
  assign clear_o = arming_q || rst_i;

  // flush_o goes all over the chip, so it has a flip-flop of its own.
  task automatic enter(input run_state_e state);
    state_o <= state;
    flush_o <= state != RunStateRecording;
  endtask

  always_ff @(posedge clk_i) begin
    arming_q <= arming;
    // The sequencer's loop has no time for clear_o, whose wires go all over the chip.
    restart_o <= arming || rst_i;
    done_o <= 1'b0;
    if (rst_i) begin
      enter(RunStateIdle);
      stop_reason_o <= StopReasonNone;
    end else begin
      unique case (state_o)
        RunStateIdle: begin
          if (arming_q) begin
            enter(RunStateRecording);
            stop_reason_o <= StopReasonNone;
          end
        end
        RunStateRecording, RunStateDraining: begin
          if (bus_error_i || abort_i) begin
            enter(RunStateHalting);
            stop_reason_o <= bus_error_i ? StopReasonBusError : StopReasonAborted;
          end else if (state_o == RunStateRecording && ended_i) begin
            enter(RunStateDraining);
            stop_reason_o <= end_reason_i;
          end else if (state_o == RunStateDraining && bus_quiet_i && all_committed_i) begin
            enter(RunStateIdle);
            done_o <= 1'b1;
          end
        end
        RunStateHalting: begin
          if (bus_quiet_i) begin
            enter(RunStateIdle);
            done_o <= 1'b1;
          end
        end
      endcase

      // A run has a reason to stop from the moment when it no longer records.
      assert (state_o == RunStateIdle || flush_o == (stop_reason_o != StopReasonNone));
      // A run starts only from idle.
      assert (!arming_q || state_o == RunStateIdle);
    end
  end
endmodule
