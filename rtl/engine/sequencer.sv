// The trigger sequencer: its tables, the queue in which events wait for it, and its output pins.
module sequencer
  import hw_pkg::*, engine_pkg::*;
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

    // EventsInFlight more may come after ready_o falls.
    input  logic                   valid_i,
    input  event_t                 event_i,
    input  words_t                 words_i,
    input  logic   [MaxEvents-1:0] matches_i,
    output logic                   ready_o,
    output logic                   busy_o,
    output time_t                  deadline_ns_o,

    input  logic                   ready_i,
    output logic                   valid_o,
    output verdict_t               verdict_o,
    output logic     [Outputs-1:0] outputs_o
);
  localparam int unsigned EventsInFlight = 8;
  localparam int unsigned QueueDepth = 32;

  sequencer_rules_t rules;
  sequencer_options_t options;
  sequencer_extractor_t [Extractors-1:0] extractor;
  logic [Extractors-1:0][31:0] extractor_addend;
  sequencer_counter_test_t [CounterTests-1:0] counter_test;
  logic [CounterTests-1:0][31:0] counter_test_number;
  sequencer_state_uses_t [States-1:0] state_uses;
  sequencer_branch_condition_t [States*Branches-1:0] branch_condition;
  logic [States*Branches-1:0][31:0] branch_times;
  actions_t [States*Branches-1:0] branch_actions;
  sequencer_branch_packet_t [States*Branches-1:0] branch_packet;
  logic [States*Timers-1:0][47:0] timeout_limit_ns;
  actions_t [States*Timers-1:0] timeout_actions;

  // The GTKWave save file names these.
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
      .rules_o              (rules),
      .options_o            (options),
      .extractor_o          (extractor),
      .extractor_addend_o   (extractor_addend),
      .counter_test_o       (counter_test),
      .counter_test_number_o(counter_test_number),
      .state_uses_o         (state_uses),
      .branch_condition_o   (branch_condition),
      .branch_times_o       (branch_times),
      .branch_actions_o     (branch_actions),
      .branch_packet_o      (branch_packet),
      .timeout_ns_o         (timeout_limit_ns),
      .timeout_actions_o    (timeout_actions)
  );

  logic extracted_q, head_valid, machine_busy;
  event_t extracted_event_q, head;
  logic [MaxEvents-1:0] extracted_matches_q, head_matches;
  words_t numbers, head_numbers;
  logic [$clog2(QueueDepth):0] queued;
  output_change_t output_change;

  extractors u_extractors (
      .clk_i,
      .extractor_i(extractor),
      .addend_i   (extractor_addend),
      .valid_i    (valid_i && options.tests_used),
      .words_i,
      .numbers_o  (numbers)
  );

  always_ff @(posedge clk_i) begin
    extracted_q <= valid_i && !flush_i;
    if (valid_i) begin
      extracted_event_q   <= event_i;
      extracted_matches_q <= matches_i;
    end
  end

  sync_fifo #(
      .Width($bits(event_t) + MaxEvents + $bits(words_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i  (flush_i),
      .push_i (extracted_q),
      .data_i ({extracted_event_q, extracted_matches_q, numbers}),
      .valid_o(head_valid),
      .data_o ({head, head_matches, head_numbers}),
      .pop_i  (step_valid),
      .level_o(queued)
  );
  assign ready_o = 32'(queued) < QueueDepth - EventsInFlight;
  assign busy_o = extracted_q || queued != '0 || machine_busy;
  assign step_matches = step_valid ? head_matches : '0;

  state_machine #(
      .States(States)
  ) u_machine (
      .clk_i,
      .clear_i,
      .rules_i              (rules),
      .options_i            (options),
      .extractor_i          (extractor),
      .counter_test_i       (counter_test),
      .counter_test_number_i(counter_test_number),
      .uses_i               (state_uses),
      .condition_i          (branch_condition),
      .times_i              (branch_times),
      .actions_i            (branch_actions),
      .packet_i             (branch_packet),
      .timeout_ns_i         (timeout_limit_ns),
      .timeout_actions_i    (timeout_actions),
      .valid_i              (head_valid && ready_i && !flush_i),
      .event_i              (head),
      .numbers_i            (head_numbers),
      .matches_i            (step_matches),
      .pop_o                (step_valid),
      .valid_o,
      .verdict_o,
      .change_o             (output_change),
      .busy_o               (machine_busy),
      .deadline_ns_o,
      .state_o              (state),
      .counters_o           (counters)
  );

  for (genvar i = 0; i < Outputs; i++) begin : g_output
    logic [$clog2(PulseCycles):0] pulsing_q;

    always_ff @(posedge clk_i) begin
      if (clear_i) pulsing_q <= '0;
      else if (output_change.pulses[i]) pulsing_q <= $bits(pulsing_q)'(PulseCycles - 1);
      else if (pulsing_q != '0) pulsing_q <= pulsing_q - 1'b1;
      outputs_o[i] <= output_change.levels[i] ^ (output_change.pulses[i] || pulsing_q != '0);
    end
  end
endmodule
