// The trigger sequencer: its registers, the rules for all states, and the queue in which events
// wait for the state machine.
module sequencer
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates
) (
    input logic clk_i,
    input logic rst_i,
    input logic clear_i,  // A run is about to start
    input logic flush_i,  // No run is being recorded

    input  reg_request_t        request_i,
    input  logic                locked_i,
    output logic         [31:0] read_data_o,

    // An event's words come ahead of it, since they need not pass the event logic.
    input logic   words_valid_i,
    input words_t words_i,

    // EventsInFlight more may come after ready_o falls.
    input  logic                   valid_i,
    input  event_t                 event_i,
    input  logic   [MaxEvents-1:0] matches_i,
    output logic                   ready_o,
    output logic                   busy_o,
    output time_t                  deadline_ns_o,

    input  logic                ready_i,
    output logic                valid_o,
    output step_t               step_o,
    output logic  [Outputs-1:0] outputs_o
);
  localparam int unsigned EventsInFlight = 8;
  localparam int unsigned QueueDepth = 16;

  sequencer_rules_t rules;
  sequencer_options_t options;
  sequencer_forwarding_t forwarding;
  sequencer_extractor_t [Extractors-1:0] extractor;
  logic [Extractors-1:0][31:0] extractor_addend;
  sequencer_counter_test_t [CounterTests-1:0] counter_test;
  logic [CounterTests-1:0][31:0] counter_test_number;
  sequencer_write_t write;

  // The GTKWave save file names these. A step shows together with the state that it leads to.
  logic [3:0] state;
  logic [MaxEvents-1:0] step_matches;
  logic [Counters-1:0][31:0] counters;
  logic step_valid;

  sequencer_registers #(
      .States(States),
      .StateBranches(States * Branches),
      .StateTimers(States * Timers)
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

  logic ruled_valid_q, numbers_valid, head_valid, has_numbers, head_pop, machine_busy;
  ruled_t ruled_q, head;
  words_t numbers, head_numbers;
  logic [$clog2(QueueDepth):0] queued, queued_numbers;

  extractors u_extractors (
      .clk_i,
      .rst_i      (flush_i),
      .extractor_i(extractor),
      .addend_i   (extractor_addend),
      .wanted_i   (options.tests_used),
      .valid_i    (words_valid_i),
      .words_i,
      .valid_o    (numbers_valid),
      .numbers_o  (numbers)
  );

  always_ff @(posedge clk_i) begin
    ready_o <= 32'(queued) < QueueDepth - EventsInFlight;
    ruled_valid_q <= valid_i && !flush_i;
    assert (flush_i || ((has_numbers || !head_valid) && queued <= queued_numbers));
    if (valid_i) begin
      ruled_q <= '{
          restarts: (matches_i & rules.restart_events) != '0,
          presses: event_i.kind == KindButton && options.button_triggers,
          pauses: options.tests_used && (matches_i & forwarding.pause_events) != '0,
          drop: (matches_i & rules.drop_events) != '0,
          kept: is_packet(event_i.kind) && (matches_i & rules.keep_events) != '0 ?
              cut(event_i.length, rules.keep_bytes) : event_i.length,
          matched: matches_i,
          what: event_i
      };
    end
  end

  sync_fifo #(
      .Width($bits(ruled_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (flush_i),
      .push_i (ruled_valid_q),
      .data_i (ruled_q),
      .valid_o(head_valid),
      .data_o (head),
      .pop_i  (head_pop),
      .level_o(queued)
  );

  sync_fifo #(
      .Width($bits(words_t)),
      .Depth(QueueDepth)
  ) u_numbers (
      .clk_i,
      .rst_i  (flush_i),
      .push_i (numbers_valid),
      .data_i (numbers),
      .valid_o(has_numbers),
      .data_o (head_numbers),
      .pop_i  (head_pop),
      .level_o(queued_numbers)
  );
  assign busy_o = ruled_valid_q || queued != '0 || machine_busy;

  logic took_branch, timed_out;
  logic [$clog2(MaxStateBranches)-1:0] branch;
  actions_t timeout_actions;
  ruled_t taken;
  time_t step_ns;

  state_machine #(
      .States(States)
  ) u_machine (
      .clk_i,
      .clear_i,
      .flush_i,
      .write_i              (write),
      .options_i            (options),
      .usual_sources_i      (forwarding.sources),
      .extractor_i          (extractor),
      .counter_test_i       (counter_test),
      .counter_test_number_i(counter_test_number),
      .valid_i              (head_valid),
      .event_i              (head),
      .numbers_i            (head_numbers),
      .pop_o                (head_pop),
      .ready_i,
      .took_event_o         (step_valid),
      .took_branch_o        (took_branch),
      .timed_out_o          (timed_out),
      .branch_o             (branch),
      .timeout_actions_o    (timeout_actions),
      .event_o              (taken),
      .time_ns_o            (step_ns),
      .busy_o               (machine_busy),
      .deadline_ns_o,
      .state_o              (state),
      .counters_o           (counters)
  );

  logic unused_matches;
  assign step_matches   = step_valid ? taken.matched : '0;
  assign unused_matches = ^step_matches;

  step_reporter #(
      .States(States)
  ) u_reporter (
      .clk_i,
      .clear_i,
      .write_i          (write),
      .took_event_i     (step_valid),
      .took_branch_i    (took_branch),
      .timed_out_i      (timed_out),
      .branch_i         (branch),
      .timeout_actions_i(timeout_actions),
      .event_i          (taken),
      .time_ns_i        (step_ns),
      .valid_o,
      .step_o,
      .outputs_o
  );
endmodule
