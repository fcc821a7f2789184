// Counts how often each state of the trigger is entered, so that the host can say how far a run
// got. A step that begins with a quick time-out can enter two states. The counts saturate.
module state_entries
  import hw_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic clear_i,

    input logic          went_through_i,  // The step first entered through_i
    input state_number_t through_i,
    input logic          enters_i,        // It entered state_i
    input state_number_t state_i,

    output logic [States-1:0][31:0] entries_o
);
  for (genvar state = 0; state < States; state++) begin : g_state
    logic [32:0] entries_q;  // The top bit stops the count

    assign entries_o[state] = entries_q[32] ? '1 : entries_q[31:0];

    always_ff @(posedge clk_i) begin
      if (clear_i) begin
        entries_q <= '0;
      end else if ((went_through_i || enters_i) && !entries_q[32]) begin
        logic [1:0] times;
        times = 2'(went_through_i && through_i == state) + 2'(enters_i && state_i == state);
        entries_q <= entries_q + 33'(times);
      end
    end
  end
endmodule
