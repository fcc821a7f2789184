// Runs the trigger's program: gives each event a verdict, and drives the output pins. This module
// holds the sequencer's registers, and joins its stages.
//
//   words -> extractors --+
//                         +-> event_queue -> state_machine -> step_reporter -+-> to the recorder
//   events ---------------+                                                  +-> output_pins
module sequencer
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic rst_i,
    input logic clear_i,  // A run is about to start
    input logic flush_i,  // No run is being recorded

    input  reg_request_t request_i,
    input  logic         locked_i,  // Settings and tables ignore writes
    output logic [31:0]  read_data_o,

    // An event's words come three cycles ahead of it, since they do not pass the event logic.
    input logic   words_valid_i,
    input words_t words_i,

    // Events that are already on their way are still taken after ready_o falls.
    input  logic                 valid_i,
    input  event_t               event_i,
    input  logic [MaxEvents-1:0] matches_i,
    output logic                 ready_o,
    output logic                 busy_o,  // An event is inside, or deadline_ns_o is not up to date
    output time_t                deadline_ns_o,  // Of the next time-out; all ones if there is none

    // Steps that are already on their way still come out after ready_i falls.
    input  logic               ready_i,
    output logic               valid_o,
    output step_t              step_o,
    output logic [Outputs-1:0] outputs_o
);
  // Settings.
  sequencer_rules_t rules;
  sequencer_options_t options;
  sequencer_forwarding_t forwarding;
  sequencer_extractor_t [Extractors-1:0] extractor;
  logic [Extractors-1:0][31:0] extractor_addend;
  sequencer_counter_test_t [CounterTests-1:0] counter_test;
  logic [CounterTests-1:0][31:0] counter_test_number;
  sequencer_write_t write;  // A write to one of the tables, which their readers hold

  // From the extractors to the queue.
  logic numbers_valid;
  words_t numbers;

  // From the queue to the state machine.
  logic head_valid;
  logic head_pop;
  matched_event_t head;
  words_t head_numbers;
  logic queue_busy;
  logic machine_busy;

  // From the state machine to the reporter and the pins.
  logic step_took_branch;
  logic step_timed_out;
  table_row_t step_row;
  matched_event_t step_event;
  time_t step_ns;
  output_change_t output_change;

  // The GTKWave save file shows these four by name. An event shows in the same cycle as the state
  // to which it leads.
  logic step_valid;
  logic [3:0] state;
  logic [Counters-1:0][31:0] counters;
  /* verilator lint_off UNUSEDSIGNAL */
  logic [MaxEvents-1:0] step_matches;
  /* verilator lint_on UNUSEDSIGNAL */

  assign step_matches = step_valid ? step_event.match.expressions : '0;
  assign busy_o = queue_busy || machine_busy;

  // The machine is cleared only while no event can be inside.
  always_ff @(posedge clk_i) assert (rst_i || !clear_i || flush_i);

  sequencer_registers #(
      .States       (States),
      .StateBranches(States * Branches),
      .StateTimers  (States * Timers)
  ) u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i,
      .read_data_o,
      .state_i              (state),
      .counter_i            (counters),
      .deadline_ns_i        (deadline_ns_o),
      .rules_o              (rules),
      .options_o            (options),
      .forwarding_o         (forwarding),
      .extractor_o          (extractor),
      .extractor_addend_o   (extractor_addend),
      .counter_test_o       (counter_test),
      .counter_test_number_o(counter_test_number),
      .write_o              (write)
  );

  extractors u_extractors (
      .clk_i,
      .rst_i      (flush_i),
      .enable_i   (options.tests_used),
      .extractor_i(extractor),
      .addend_i   (extractor_addend),
      .valid_i    (words_valid_i),
      .words_i,
      .valid_o    (numbers_valid),
      .numbers_o  (numbers)
  );

  event_queue u_queue (
      .clk_i,
      .rst_i            (flush_i),
      .rules_i          (rules),
      .button_triggers_i(options.button_triggers),
      .bubble_events_i  (options.tests_used ? forwarding.pause_events : '0),
      .numbers_valid_i  (numbers_valid),
      .numbers_i        (numbers),
      .valid_i,
      .event_i,
      .matches_i,
      .ready_o,
      .valid_o          (head_valid),
      .event_o          (head),
      .numbers_o        (head_numbers),
      .pop_i            (head_pop),
      .busy_o           (queue_busy)
  );

  state_machine #(
      .States(States)
  ) u_machine (
      .clk_i,
      .clear_i,
      .flush_i,
      .write_i              (write),
      .options_i            (options),
      .bypass_sources_i     (forwarding.sources),
      .extractor_i          (extractor),
      .counter_test_i       (counter_test),
      .counter_test_number_i(counter_test_number),
      .valid_i              (head_valid),
      .event_i              (head),
      .numbers_i            (head_numbers),
      .pop_o                (head_pop),
      .ready_i,
      .took_event_o         (step_valid),
      .took_branch_o        (step_took_branch),
      .timed_out_o          (step_timed_out),
      .row_o                (step_row),
      .event_o              (step_event),
      .time_ns_o            (step_ns),
      .busy_o               (machine_busy),
      .deadline_ns_o,
      .state_o              (state),
      .counters_o           (counters)
  );

  step_reporter #(
      .States(States)
  ) u_reporter (
      .clk_i,
      .clear_i,
      .write_i      (write),
      .took_event_i (step_valid),
      .took_branch_i(step_took_branch),
      .timed_out_i  (step_timed_out),
      .row_i        (step_row),
      .event_i      (step_event),
      .time_ns_i    (step_ns),
      .valid_o,
      .step_o,
      .change_o     (output_change)
  );

  output_pins u_pins (
      .clk_i,
      .clear_i,
      .change_i (output_change),
      .outputs_o
  );
endmodule
