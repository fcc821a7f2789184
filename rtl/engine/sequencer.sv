// Runs the trigger's program: gives each event a verdict, and drives the output pins. This module
// holds the sequencer's registers, and joins its stages.
//
//   words -> extractors --+-> field_pairs -> back to the matcher
//                         v
//   events --------> event_queue -> pass_scheduler -> state_machine -> step_reporter -> recorder
//                                         v                ^v               v
//                                    key_tables ------------+          output_pins
module sequencer
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned Words = Extractors,  // How many extractors have a comparator
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys,
    parameter bit Lean = 1'b0
) (
    input logic clk_i,
    input logic rst_i,
    input logic clear_i,  // A run is about to start
    input logic flush_i,  // No run is being recorded

    input  reg_request_t request_i,
    input  logic         locked_i,  // Settings and tables ignore writes
    output logic [31:0]  read_data_o,

    // An event's words come ahead of it, since they do not pass the event logic. The pairs' results
    // follow them after PairLatency cycles.
    input  logic                      words_valid_i,
    input  words_t                    words_i,
    input  words_t                    masks_i,
    input  logic                      words_dir_i,
    input  logic [BreakoutInputs-1:0] words_ext_i,
    output logic [Pairs-1:0]          pairs_used_o,
    output logic [Pairs-1:0]          pairs_o,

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
  sequencer_options_t written_options;
  sequencer_options_t options;
  sequencer_forwarding_t forwarding;
  /* verilator lint_off UNUSEDSIGNAL */
  sequencer_extractor_t [Extractors-1:0] written_extractor;
  sources_t written_sources;
  /* verilator lint_on UNUSEDSIGNAL */
  sequencer_extractor_t [Extractors-1:0] extractor;
  logic [Extractors-1:0][31:0] extractor_addend;
  sequencer_counter_test_t [CounterTests-1:0] counter_test;
  logic [CounterTests-1:0][31:0] counter_test_number;
  sources_t sources;
  difference_t [Pairs-1:0] pair_test;
  wide_t [Pairs-1:0] pair_limit;
  sequencer_window_t [Windows-1:0] window;
  sequencer_table_use_t [KeyTables-1:0] table_use;
  logic [MaxEvents-1:0] deferring_events;
  sequencer_access_key_t [TableAccesses-1:0] access_key;
  sequencer_access_change_t [TableChanges-1:0] access_change;
  sequencer_entry_test_t [TableTests-1:0] entry_test;
  wide_t [TableTests-1:0] entry_test_limit;
  sequencer_write_t write;  // A write to one of the tables, which their readers hold

  // Status.
  logic [63:0] keys_lost;
  key_t fired_key;
  sequencer_key_status_t key_status;
  value_t [KeyTables-1:0] last_value;
  logic [States-1:0][31:0] entries;

  // From the extractors to the queue.
  logic numbers_valid;
  words_t numbers;

  // From the queue to the scheduler.
  demand_t demand;
  logic queued_valid;
  logic queued_pop;
  matched_event_t queued;
  words_t queued_numbers;
  logic queue_busy;

  // From the scheduler to the key tables.
  logic advance;
  table_access_t [KeyTables-1:0] accesses;
  fields_t key_fields;
  fields_t operand_fields;

  // Between the key tables and the state machine.
  logic streaming;
  logic waiting;
  logic retrying;
  match_t deciding_match;
  prepared_tests_t [KeyTables-1:0] entry_tests_prepared;
  table_actions_t deferred;
  table_actions_t step_tables;
  logic step_disarms;
  logic disarmed;
  oldest_t [Timers-1:0] oldest;

  // From the scheduler to the state machine.
  logic head_valid;
  logic head_pop;
  matched_event_t head;
  fields_t head_fields;
  logic scheduler_busy;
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
  assign busy_o = queue_busy || scheduler_busy || machine_busy;
  assign pairs_used_o = options.pairs_used;

  // No trigger can use an extractor that has no comparator. With its settings and its numbers fixed
  // at zero, synthesis leaves out all its stages.
  localparam words_t UsedWords = ~({$bits(words_t){1'b1}} << 32 * Words);

  assign extractor = $bits(extractor)'(written_extractor[Words-1:0]);
  assign sources = options.sources_used ? $bits(sources)'(written_sources[Words-1:0]) : '0;

  // With these options fixed at zero, synthesis leaves out all that they enable.
  always_comb begin
    options = written_options;
    if (Lean) begin
      {options.tests_used, options.sources_used, options.pairs_used, options.windows_used} = '0;
      {options.tables_used, options.keyed_timers} = '0;
    end
  end

  // The machine is cleared only while no event can be inside.
  always_ff @(posedge clk_i) assert (rst_i || !clear_i || flush_i);

  sequencer_registers #(
      .States       (States),
      .StateBranches(States * Branches),
      .StateTimers  (States * Timers),
      .Tables       (Tables),
      .Keys         (Keys)
  ) u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i,
      .read_data_o,
      .counters_i           (4'(Lean ? LeanCounters : Counters)),
      .timers_i             (4'(Lean ? LeanTimers : Timers)),
      .values_i             (Lean ? '0 : 4'(Values)),
      .windows_i            (Lean ? '0 : 4'(Windows)),
      .pairs_i              (Lean ? '0 : 4'(Pairs)),
      .state_i              (state),
      .counter_i            (Lean ? $bits(counters)'(counters[LeanCounters-1:0]) : counters),
      .deadline_ns_i        (deadline_ns_o),
      .rules_o              (rules),
      .options_o            (written_options),
      .forwarding_o         (forwarding),
      .extractor_o          (written_extractor),
      .extractor_addend_o   (extractor_addend),
      .counter_test_o       (counter_test),
      .counter_test_number_o(counter_test_number),
      .keys_lost_i          (keys_lost),
      .fired_key_i          (fired_key),
      .key_status_i         (key_status),
      .last_value_i         (last_value),
      .entries_i            (entries),
      .extractor_source_o   (written_sources),
      .pair_test_o          (pair_test),
      .pair_limit_o         (pair_limit),
      .window_o             (window),
      .table_use_o          (table_use),
      .deferring_events_o   (deferring_events),
      .access_key_o         (access_key),
      .access_change_o      (access_change),
      .entry_test_o         (entry_test),
      .entry_test_limit_o   (entry_test_limit),
      .write_o              (write)
  );

  extractors u_extractors (
      .clk_i,
      .rst_i      (flush_i),
      .enable_i   (options.tests_used),
      .extractor_i(extractor),
      .sources_i  (sources),
      .addend_i   (extractor_addend),
      .masks_i,
      .valid_i    (words_valid_i),
      .words_i,
      .dir_i      (words_dir_i),
      .ext_i      (words_ext_i),
      .valid_o    (numbers_valid),
      .numbers_o  (numbers)
  );

  field_pairs u_pairs (
      .clk_i,
      .used_i   (options.pairs_used),
      .test_i   (pair_test),
      .limit_i  (pair_limit),
      .numbers_i(numbers & UsedWords),
      .passed_o (pairs_o)
  );

  access_demand u_demand (
      .tables_used_i     (options.tables_used),
      .access_key_i      (access_key),
      .deferring_events_i(deferring_events),
      .matches_i,
      .demand_o          (demand)
  );

  event_queue u_queue (
      .clk_i,
      .rst_i            (flush_i),
      .rules_i          (rules),
      .button_triggers_i(options.button_triggers),
      .bubble_events_i  (options.tests_used ? forwarding.pause_events : '0),
      .numbers_valid_i  (numbers_valid),
      .numbers_i        (numbers & UsedWords),
      .valid_i,
      .event_i,
      .matches_i,
      .demand_i         (demand),
      .ready_o,
      .valid_o          (queued_valid),
      .event_o          (queued),
      .numbers_o        (queued_numbers),
      .pop_i            (queued_pop),
      .busy_o           (queue_busy)
  );

  pass_scheduler #(
      .HasTables(Tables != 0)
  ) u_scheduler (
      .clk_i,
      .rst_i           (flush_i),
      .has_fields_i    (options.tests_used),
      .sources_i       (sources),
      .valid_i         (queued_valid),
      .event_i         (queued),
      .numbers_i       (queued_numbers & UsedWords),
      .pop_o           (queued_pop),
      .advance_o       (advance),
      .accesses_o      (accesses),
      .key_fields_o    (key_fields),
      .operand_fields_o(operand_fields),
      .valid_o         (head_valid),
      .event_o         (head),
      .fields_o        (head_fields),
      .pop_i           (head_pop),
      .busy_o          (scheduler_busy)
  );

  key_tables #(
      .States(States),
      .Tables(Tables),
      .Keys  (Keys)
  ) u_tables (
      .clk_i,
      .clear_i,
      .write_i           (write),
      .used_i            (options.tables_used),
      .keyed_timers_i    (options.keyed_timers),
      .use_i             (table_use),
      .access_key_i      (access_key),
      .access_change_i   (access_change),
      .test_i            (entry_test),
      .test_limit_i      (entry_test_limit),
      .advance_i         (advance),
      .accesses_i        (accesses),
      .key_fields_i      (key_fields),
      .operand_fields_i  (operand_fields),
      .streaming_i       (streaming),
      .waiting_i         (waiting),
      .retrying_i        (retrying),
      .match_i           (deciding_match),
      .tests_o           (entry_tests_prepared),
      .deferred_o        (deferred),
      .took_event_i      (step_valid),
      .took_branch_i     (step_took_branch),
      .timed_out_i       (step_timed_out),
      .row_i             (step_row),
      .applied_match_i   (step_event.match),
      .time_ns_i         (step_ns),
      .actions_i         (step_tables),
      .disarms_i         (step_disarms),
      .disarmed_o        (disarmed),
      .fired_i           (valid_o && step_o.verdict.trigger),
      .oldest_o          (oldest),
      .keys_lost_o       (keys_lost),
      .fired_key_o       (fired_key),
      .status_o          (key_status),
      .last_value_o      (last_value)
  );

  state_machine #(
      .States(States),
      .Tables(Tables),
      .Lean  (Lean)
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
      .window_i             (window),
      .valid_i              (head_valid),
      .event_i              (head),
      .fields_i             (head_fields),
      .pop_o                (head_pop),
      .streaming_o          (streaming),
      .waiting_o            (waiting),
      .retrying_o           (retrying),
      .match_o              (deciding_match),
      .prepared_i           (entry_tests_prepared),
      .deferred_i           (deferred),
      .tables_o             (step_tables),
      .disarms_o            (step_disarms),
      .oldest_i             (oldest),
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
      .counters_o           (counters),
      .entries_o            (entries)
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
      .disarmed_i   (disarmed),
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
