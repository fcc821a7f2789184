// Joins the key tables to the state machine. It also does what concerns all of them:
//
// - It keeps the actions of an event that comes in several passes, until its passes Change.
// - It counts lost entries, and disarms the trigger when a step may have depended on one. The
//   machine may then be in the wrong state, until `restart on` puts it into a known one.
// - It keeps the key of the first trigger.
module key_tables
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned States = MaxStates,
    parameter int unsigned Tables = MaxTables,
    parameter int unsigned Keys = MaxKeys
) (
    input logic clk_i,
    input logic clear_i,  // A run is about to start

    // A build with fewer tables uses only a part of these.
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_write_t                             write_i,  // Only for branch_accesses
    input logic [KeyTables-1:0]                         used_i,
    input logic [Timers-1:0]                            keyed_timers_i,
    input sequencer_table_use_t [KeyTables-1:0]         use_i,
    input sequencer_access_key_t [TableAccesses-1:0]    access_key_i,
    input sequencer_access_change_t [TableChanges-1:0]  access_change_i,
    input sequencer_entry_test_t [TableTests-1:0]       test_i,
    input wide_t [TableTests-1:0]                       test_limit_i,

    // From the pass_scheduler.
    input logic                          advance_i,
    input table_access_t [KeyTables-1:0] accesses_i,
    input fields_t                       key_fields_i,
    input fields_t                       operand_fields_i,

    // The event in Decide.
    input  logic                            streaming_i,
    input  logic                            waiting_i,
    input  logic                            retrying_i,
    input  match_t                          match_i,
    output prepared_tests_t [KeyTables-1:0] tests_o,
    output table_actions_t                  deferred_o,

    // The step in Apply.
    input  logic           took_event_i,
    input  logic           took_branch_i,
    input  logic           timed_out_i,
    input  table_row_t     row_i,
    input  match_t         applied_match_i,
    input  time_t          time_ns_i,
    input  table_actions_t actions_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic           disarms_i,
    output logic           disarmed_o,  // It must not fire the trigger
    input  logic           fired_i,     // The step before it did

    output oldest_t [Timers-1:0] oldest_o,

    output logic [63:0]            keys_lost_o,
    output key_t                   fired_key_o,
    output sequencer_key_status_t  status_o,
    output value_t [KeyTables-1:0] last_value_o
);
  typedef logic [$clog2(States*Branches)-1:0] branch_row_t;

  logic [KeyTables-1:0] lost;
  table_access_t [KeyTables-1:0] applied_accesses;
  key_t [KeyTables-1:0] applied_keys;
  /* verilator lint_off UNUSEDSIGNAL */
  oldest_t [KeyTables-1:0] oldest;  // Only the first tables can be timers
  /* verilator lint_on UNUSEDSIGNAL */

  assign oldest_o = oldest[Timers-1:0];

  for (genvar t = 0; t < KeyTables; t++) begin : g_table
    if (t < Tables) begin : g_present
      key_table #(
          .Keys    (Keys),
          .HasTimer(t < Timers)
      ) u_table (
          .clk_i,
          .enable_i       (used_i[t]),
          .is_timer_i     (keyed_timers_i[t%Timers]),
          .use_i          (use_i[t]),
          .access_key_i   (access_key_i[t*Accesses+:Accesses]),
          .access_change_i(access_change_i[t*Accesses*Changes+:Accesses*Changes]),
          .test_i         (test_i[t*EntryTests+:EntryTests]),
          .test_limit_i   (test_limit_i[t*EntryTests+:EntryTests]),
          .advance_i,
          .access_i       (accesses_i[t]),
          .key_fields_i,
          .operand_fields_i,
          .streaming_i,
          .waiting_i,
          .retrying_i,
          .pass_i         (match_i.pass),
          .tests_o        (tests_o[t]),
          .wipe_i         (actions_i.wipe[t]),
          .change_i       ({actions_i.other_change[t], actions_i.change[t]}),
          .forget_i       (actions_i.forget[t]),
          .time_ns_i,
          .lost_o         (lost[t]),
          .access_o       (applied_accesses[t]),
          .key_o          (applied_keys[t]),
          .oldest_o       (oldest[t]),
          .last_value_o   (last_value_o[t])
      );
    end else begin : g_absent
      assign tests_o[t] = '0;
      assign {lost[t], applied_accesses[t], applied_keys[t], oldest[t], last_value_o[t]} = '0;
    end
  end

  // The branch that the latest event took. Its passes Change still need it.

  typedef struct packed {
    table_actions_t actions;
    access_set_t acting;
    access_set_t named;
  } branch_t;

  sequencer_branch_accesses_t branch_accesses_q[States*Branches];
  logic decided;  // The step in Apply is the one pass of an event that can take a branch
  branch_t branch;
  branch_t branch_q;

  assign decided = took_event_i && applied_match_i.pass inside {PassOnly, PassDecide};

  always_comb begin
    sequencer_branch_accesses_t accesses;
    logic [KeyTables-1:0] acting;  // The pass in Decide makes the access that the branch means
    accesses = took_branch_i && used_i != '0 ? branch_accesses_q[branch_row_t'(row_i)] : '0;
    branch = branch_q;
    if (decided) branch = {actions_i, accesses.acting, accesses.named};

    acting = '0;
    if (match_i.pass == PassChange) begin
      for (int t = 0; t < KeyTables; t++) acting[t] = branch.acting[t][match_i.access];
    end
    deferred_o = branch.actions & table_actions_t'{wipe: '0, default: acting};
  end

  always_ff @(posedge clk_i) begin
    branch_q <= branch;
    if (write_i.branch_accesses) begin
      branch_accesses_q[branch_row_t'(write_i.index)] <= write_i.entry[31:0];
    end
  end

  // Losses.

  logic disarmed_q;
  logic doubted_q;

  assign disarmed_o = disarmed_q || disarms_i;

  always_ff @(posedge clk_i) begin
    if (disarms_i) disarmed_q <= 1'b1;
    if (took_event_i && applied_match_i.restart) disarmed_q <= 1'b0;
    if (lost != '0) begin
      logic [KeyTables-1:0] counted;
      for (int t = 0; t < KeyTables; t++) begin
        counted[t] = lost[t] && use_i[t].counts_losses;
        if (lost[t] && use_i[t].loss_disarms) disarmed_q <= 1'b1;
      end
      keys_lost_o <= keys_lost_o + 64'($countones(counted));
    end
    if (disarmed_q) doubted_q <= 1'b1;
    if (clear_i) {disarmed_q, doubted_q, keys_lost_o} <= '0;
  end

  // The key that fired. Each step's key is taken, until one of them turns out to be the trigger.

  logic fired_q;      // An earlier step was the trigger
  logic taking_q;     // The latest event came no later than the trigger
  logic has_key_q;
  logic timed_out_q;
  logic [$clog2(KeyTables)-1:0] table_q;
  access_t access_q;

  assign status_o = '{fired: fired_q && has_key_q, timed_out: timed_out_q, table_number: table_q,
                      access: access_q, doubted: doubted_q};

  always_ff @(posedge clk_i) begin
    logic taking;
    taking = took_event_i && applied_match_i.pass == PassChange && taking_q;
    if (decided || timed_out_i) begin
      taking = !fired_q && !fired_i;
      taking_q <= taking;
      if (taking) {has_key_q, timed_out_q} <= {1'b0, timed_out_i};
    end
    if (taking && used_i != '0) begin
      for (int t = 0; t < KeyTables; t++) begin
        logic named;
        named = branch.named[t][applied_accesses[t].access];
        if (timed_out_i) named = t == 32'(row_i) % Timers && keyed_timers_i[t%Timers];
        if (named && applied_accesses[t].valid) begin
          has_key_q <= 1'b1;
          table_q <= $bits(table_q)'(t);
          access_q <= applied_accesses[t].access;
          fired_key_o <= applied_keys[t];
        end
      end
    end
    if (fired_i) fired_q <= 1'b1;
    if (clear_i) {fired_q, has_key_q, table_q, access_q, fired_key_o} <= '0;
  end
endmodule
