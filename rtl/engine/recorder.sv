// Makes records of the sequencer's steps. This module holds the registers that start, end and count
// a run, and joins the stages.
//
//   verdict_queue -> admission -> header_builder -> copier -> records
//                        |                            ^
//                        v                            :
//                   run_counters              the ingress buffers
//
// All stages after the queue stand still together while the copier is busy with a long record.
// None of them ever waits for the bus.
module recorder
  import hw_pkg::*, engine_pkg::*;
#(
    parameter bit Lean = 1'b0  // It has one segment, no sideband, and writes one granule a cycle
) (
    input logic clk_i,
    input logic rst_i,

    input  reg_request_t request_i,
    output logic [31:0]  read_data_o,

    // Commands and settings for the earlier stages.
    output logic  button_command_o,
    output logic  stop_command_o,
    output logic  record_sideband_o,
    output time_t duration_ns_o,

    // The run. See run_control.
    input  time_t      now_ns_i,
    output logic       clear_o,
    output logic       restart_o,
    output logic       flush_o,
    output run_state_e state_o,
    output logic       triggered_o,
    output logic       done_o,

    // Steps that are already on their way are still taken after ready_o falls.
    input  logic  valid_i,
    input  step_t step_i,
    output logic  ready_o,

    // To the ingress buffers. See copier.
    output logic             read_o,
    output logic [Banks-1:0] blank_o[Directions],
    output ingress_address_t read_address_o,
    input  row_t             read_banks_i[Directions],
    output granules_t        free_o[Directions],

    // To the output buffer. See engine.
    output row_count_t      count_o,
    output row_t            row_o,
    output logic            boundary_o,
    output output_pointer_t boundary_at_o,
    input  output_pointer_t drained_i,
    input  logic            bus_error_i,
    input  logic            bus_quiet_i,
    input  logic            all_committed_i
);
  // Settings.
  /* verilator lint_off UNUSEDSIGNAL */
  recorder_command_t command;  // `test_pattern` is for bus_engine_core
  /* verilator lint_on UNUSEDSIGNAL */
  recorder_options_t options;
  logic [31:0] segments;
  logic [47:0] window_bytes;
  logic [47:0] post_trigger_bytes;
  logic [63:0] packet_limit;

  // Status.
  stop_reason_e stop_reason;
  time_t trigger_ns;
  logic [31:0] triggers;
  logic [31:0] segment;
  position_t segment_start;
  logic [63:0] recorded;
  logic [63:0] dropped;
  logic [63:0] lost;
  logic [Directions-1:0][63:0] data_packets;
  logic [Directions-1:0][63:0] link_packets;
  logic [Directions-1:0][63:0] bytes;
  logic [Directions-1:0][63:0] errors;

  // From the queue to admission.
  logic offered_valid;
  logic offered_pop;
  candidate_t offered;
  event_t offered_event;

  // From admission to the header builder and the counters.
  decision_t decision;
  candidate_t decided;
  event_t decided_event;
  loss_t decided_loss;  // What a gap must count if that event is lost

  // From the header builder to the copier and run control.
  logic advance;  // The copier is ready, so all stages move on
  logic copy_valid;
  copy_t copy;
  logic copier_idle;
  stop_reason_e end_reason;

  assign button_command_o = command.button;
  assign stop_command_o = command.stop;
  assign record_sideband_o = options.codes && !Lean && !IsWide;
  assign boundary_at_o = output_pointer_t'(segment_start);
  assign decided_loss = decided.is_gap ? decided_event.detail :
      loss_t'{others: 12'(!decided.packet), packets: 20'(decided.packet)};

  // No candidate leaves the queue while the stages stand still.
  always_ff @(posedge clk_i) assert (advance || !offered_pop);

  recorder_registers u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i            (state_o != RunStateIdle),
      .read_data_o,
      .command_o           (command),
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
      .arm_i          (command.arm),
      .abort_i        (command.cancel),
      .ended_i        (end_reason != StopReasonNone && copier_idle),
      .end_reason_i   (end_reason),
      .bus_error_i,
      .bus_quiet_i,
      .all_committed_i,
      .clear_o,
      .restart_o,
      .state_o,
      .flush_o,
      .stop_reason_o  (stop_reason),
      .done_o
  );

  verdict_queue #(
      .Largest(Lean ? LeanMaxRecord : MaxRecord)
  ) u_queue (
      .clk_i,
      .rst_i            (flush_o),
      .record_sideband_i(record_sideband_o),
      .valid_i,
      .step_i,
      .ready_o,
      .valid_o          (offered_valid),
      .candidate_o      (offered),
      .event_o          (offered_event),
      .pop_i            (offered_pop)
  );

  admission #(
      .Largest(Lean ? LeanMaxRecord : MaxRecord)
  ) u_admission (
      .clk_i,
      .clear_i       (clear_o),
      .flush_i       (flush_o),
      .mode_i        (options.mode),
      .window_i      (window_t'(window_bytes / 48'(GranuleBytes))),
      .post_trigger_i(window_t'(post_trigger_bytes / 48'(GranuleBytes))),
      .segments_i    (Lean ? '0 : segments),
      .packet_limit_i(packet_limit),
      .drained_i,
      .valid_i       (offered_valid),
      .candidate_i   (offered),
      .event_i       (offered_event),
      .pop_o         (offered_pop),
      .advance_i     (advance),
      .decision_o    (decision),
      .candidate_o   (decided),
      .event_o       (decided_event)
  );

  header_builder u_headers (
      .clk_i,
      .clear_i        (clear_o),
      .flush_i        (flush_o),
      .advance_i      (advance),
      .decision_i     (decision),
      .candidate_i    (decided),
      .event_i        (decided_event),
      .loss_i         (decided_loss),
      .copy_valid_o   (copy_valid),
      .copy_o         (copy),
      .stop_reason_o  (end_reason),
      .segment_o      (segment),
      .segment_start_o(segment_start),
      .boundary_o
  );

  run_counters u_counters (
      .clk_i,
      .clear_i       (clear_o),
      .advance_i     (advance),
      .decision_i    (decision),
      .event_i       (decided_event),
      .lost_packets_i(decided_loss.packets),
      .triggered_o,
      .trigger_ns_o  (trigger_ns),
      .triggers_o    (triggers),
      .recorded_o    (recorded),
      .dropped_o     (dropped),
      .lost_o        (lost),
      .data_packets_o(data_packets),
      .link_packets_o(link_packets),
      .bytes_o       (bytes),
      .errors_o      (errors)
  );

  if (Lean) begin : g_lean
    granule_t granule;
    logic unused;

    assign unused = ^{read_banks_i[0], read_banks_i[1]};
    assign blank_o = '{default: '0};
    assign free_o[1] = '0;
    assign count_o[$high(count_o):1] = '0;
    assign row_o = {Banks{granule}};

    lean_copier u_copier (
        .clk_i,
        .rst_i         (flush_o),
        .next_is_long_i(decision.write_gap || decision.write_end ||
                        (decision.record && decided.body != '0)),
        .valid_i       (copy_valid),
        .copy_i        (copy),
        .ready_o       (advance),
        .read_o,
        .read_address_o,
        .read_data_i   (read_banks_i[0][0]),
        .free_o        (free_o[0]),
        .valid_o       (count_o[0]),
        .granule_o     (granule),
        .idle_o        (copier_idle)
    );
  end else begin : g_banked
    copier u_copier (
        .clk_i,
        .rst_i         (flush_o),
        .next_is_long_i(decision.record && decided.body >= granules_t'(Banks)),
        .valid_i       (copy_valid),
        .copy_i        (copy),
        .ready_o       (advance),
        .read_o,
        .blank_o,
        .read_address_o,
        .read_banks_i,
        .free_o,
        .count_o,
        .row_o,
        .idle_o        (copier_idle)
    );
  end
endmodule
