// Makes records of the sequencer's steps, and has the registers that start, end and count a run.
module recorder
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  reg_request_t        request_i,
    output logic         [31:0] read_data_o,

    input  time_t             now_ns_i,
    output recorder_command_t command_o,
    output logic              codes_o,
    output time_t             duration_ns_o,
    output logic              clear_o,
    output run_state_e        state_o,
    output logic              flush_o,
    output logic              triggered_o,
    output logic              done_o,

    input  logic  valid_i,
    input  step_t step_i,
    output logic  ready_o,

    output logic                                    read_o,
    output logic      [                  Banks-1:0] blank_o       [Directions],
    output logic      [$clog2(IngressGranules)-1:0] read_address_o,
    input  row_t                                    read_banks_i  [Directions],
    output granules_t                               free_o        [Directions],

    output logic [                     2:0] count_o,
    output row_t                            row_o,
    output logic                            boundary_o,      // A segment starts at boundary_at_o
    output logic [$clog2(OutputGranules):0] boundary_at_o,
    input  logic [$clog2(OutputGranules):0] drained_i,
    input  logic                            bus_error_i,
    input  logic                            bus_quiet_i,
    input  logic                            all_committed_i
);
  logic recording, copier_idle, queue_valid, queue_pop, copy_valid, copy_ready;
  candidate_t offered, decided;
  decision_t decision;
  copy_t copy;
  stop_reason_e end_reason, stop_reason;
  logic [47:0] window_bytes, post_trigger_bytes;
  logic [63:0] packet_limit, recorded, dropped, lost;
  logic [Directions-1:0][63:0] data_packets, link_packets, bytes, errors;
  time_t trigger_ns;
  position_t segment_start;
  recorder_options_t options;
  logic [31:0] segments, segment, triggers;

  assign recording = !flush_o;
  assign codes_o = options.codes;
  assign boundary_at_o = $bits(boundary_at_o)'(segment_start);

  recorder_registers u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i            (state_o != RunStateIdle),
      .read_data_o,
      .command_o,
      .status_i            ({triggered_o, stop_reason, state_o}),
      .options_o           (options),
      .segments_o          (segments),
      .window_bytes_o      (window_bytes),
      .post_trigger_bytes_o(post_trigger_bytes),
      .packet_limit_o      (packet_limit),
      .duration_ns_o,
      .time_ns_i           (now_ns_i),
      .trigger_time_ns_i   (trigger_ns),
      .segment_i           (segment),
      .triggers_i          (triggers),
      .segment_start_i     (64'(segment_start) * GranuleBytes),
      .recorded_i          (recorded),
      .dropped_i           (dropped),
      .lost_i              (lost),
      .data_packets_i      (data_packets),
      .link_packets_i      (link_packets),
      .bytes_i             (bytes),
      .errors_i            (errors)
  );

  run_control u_run (
      .clk_i,
      .rst_i,
      .arm_i        (command_o.arm),
      .abort_i      (command_o.cancel),
      .ended_i      (end_reason != StopReasonNone && copier_idle),
      .end_reason_i (end_reason),
      .bus_error_i,
      .bus_quiet_i,
      .all_committed_i,
      .clear_o,
      .state_o,
      .flush_o,
      .stop_reason_o(stop_reason),
      .done_o
  );

  verdict_queue u_queue (
      .clk_i,
      .rst_i      (!recording),
      .codes_i    (options.codes),
      .valid_i,
      .step_i,
      .ready_o,
      .valid_o    (queue_valid),
      .candidate_o(offered),
      .pop_i      (queue_pop)
  );

  admission u_admission (
      .clk_i,
      .arm_i         (clear_o),
      .recording_i   (recording),
      .mode_i        (options.mode),
      .window_i      (window_t'(window_bytes / 48'(GranuleBytes))),
      .post_trigger_i(window_t'(post_trigger_bytes / 48'(GranuleBytes))),
      .segments_i    (segments),
      .packet_limit_i(packet_limit),
      .valid_i       (queue_valid),
      .candidate_i   (offered),
      .pop_o         (queue_pop),
      .drained_i,
      .ready_i       (copy_ready),
      .decision_o    (decision),
      .candidate_o   (decided)
  );

  ledger u_ledger (
      .clk_i,
      .arm_i          (clear_o),
      .recording_i    (recording),
      .decision_i     (decision),
      .candidate_i    (decided),
      .copy_ready_i   (copy_ready),
      .copy_valid_o   (copy_valid),
      .copy_o         (copy),
      .stop_reason_o  (end_reason),
      .triggered_o,
      .trigger_ns_o   (trigger_ns),
      .triggers_o     (triggers),
      .segment_o      (segment),
      .segment_start_o(segment_start),
      .boundary_o,
      .recorded_o     (recorded),
      .dropped_o      (dropped),
      .lost_o         (lost)
  );

  traffic_counters u_counters (
      .clk_i,
      .clear_i       (clear_o),
      .valid_i       (copy_ready && (decision.records || decision.drops || decision.loses)),
      .dir_i         (decided.verdict.what.dir),
      .kind_i        (decided.verdict.what.kind),
      .length_i      (decided.verdict.what.length),
      .errors_i      (decided.verdict.what.errors),
      .data_packets_o(data_packets),
      .link_packets_o(link_packets),
      .bytes_o       (bytes),
      .errors_o      (errors)
  );

  copier u_copier (
      .clk_i,
      .rst_i         (!recording),
      .next_is_long_i(decision.records && decided.body >= granules_t'(Banks)),
      .valid_i       (copy_valid),
      .copy_i        (copy),
      .ready_o       (copy_ready),
      .read_o,
      .blank_o,
      .read_address_o,
      .read_banks_i,
      .free_o,
      .count_o,
      .row_o,
      .idle_o        (copier_idle)
  );
endmodule
