// The entries of one name of the trigger: a value, a counter or a timer that exists once for each
// key. This module makes the key, tests the entry and works out its change. key_lookup stores it.
// The stages are those of the pass_scheduler and of the state_machine.
//
// An event's access says which two changes it could make, before the state machine has chosen a
// branch. So each test is made three times, in Prepare: against the entry as it is, and against
// each value that the event ahead could store. A cycle later, entry_tests selects a result.
//
// A new entry that finds no room is lost. From then until the next wipe, any missing entry may be
// the lost one. A test on it is then neither true nor false, and a count cannot be added to it.
module key_table
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned Keys = MaxKeys,
    parameter bit HasTimer = 1'b1
) (
    input logic clk_i,

    input logic enable_i,  // Without it, the table ignores all steps, and tests_o is undefined
    input logic is_timer_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_table_use_t use_i,  // Only for a time-out's change
    input sequencer_access_key_t [Accesses-1:0] access_key_i,  // Only `low` and `high`
    /* verilator lint_on UNUSEDSIGNAL */
    input sequencer_access_change_t [Accesses-1:0][Changes-1:0] access_change_i,
    input sequencer_entry_test_t [EntryTests-1:0] test_i,
    input wide_t [EntryTests-1:0] test_limit_i,

    // From the pass_scheduler.
    input logic          advance_i,
    input table_access_t access_i,
    input fields_t       key_fields_i,
    input fields_t       operand_fields_i,

    // The event in Decide.
    input  logic            streaming_i,
    input  logic            waiting_i,
    input  logic            retrying_i,
    input  pass_e           pass_i,
    output prepared_tests_t tests_o,

    // The step in Apply.
    input  logic               wipe_i,
    input  logic [Changes-1:0] change_i,
    input  logic               forget_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  time_t              time_ns_i,  // Only a timer uses it
    /* verilator lint_on UNUSEDSIGNAL */
    output logic               lost_o,
    output table_access_t      access_o,   // It is valid if the step has a key
    output key_t               key_o,

    output oldest_t oldest_o,
    output value_t  last_value_o
);
  localparam int unsigned Slots = KeyWays * Keys / 2;

  typedef logic [$clog2(Slots)-1:0] slot_t;

  typedef struct packed {
    logic forgets;    // In place of storing anything
    logic from_zero;
    wide_t amount;    // In two's complement
  } change_t;

  // All that a pass needs besides its entry.
  typedef struct packed {
    logic has_key;
    access_t access;
    per_entry_test_t own;    // The tests that this pass is to make
    per_entry_test_t has_a;  // The event has the test's field, or the test needs none
    change_t [Changes-1:0] changes;
    wide_t [EntryTests-1:0] biased;  // Each test's A, with its bias
  } operands_t;

  // From Select to Compared: the access and its key.

  logic [Extractors-1:0] low_q;   // The extractors that make the key's low half
  logic [Extractors-1:0] high_q;
  table_access_t [3:0] accesses_q;  // In Select, Hashed, Read and Compared
  logic [3:1] has_key_q;
  key_t key;

  always_comb begin
    key = 'x;
    if (enable_i) begin
      key = '0;
      for (int i = 0; i < Extractors; i++) begin
        if (low_q[i]) key[31:0] |= key_fields_i.numbers[i];
        if (high_q[i]) key[63:32] |= key_fields_i.numbers[i];
      end
    end
  end

  function automatic change_t change_of(input sequencer_access_change_t setting);
    change_t change;
    wide_t number;
    logic absent;
    absent = (setting.needs & ~operand_fields_i.present) != '0;
    number = absent ? '0 : wide_t'(operand_fields_i.numbers[setting.extractor]);
    change.forgets = absent && setting.remembers;
    change.from_zero = setting.from_zero;
    change.amount = setting.subtracts ? -number : number;
    if (setting.needs == '0) change.amount = wide_t'(signed'(setting.amount));
    return change;
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic operands_t operands_of(input table_access_t access, input logic has_key);
    operands_t result;
    result.has_key = has_key;
    result.access = access.access;
    for (int c = 0; c < Changes; c++) begin
      result.changes[c] = change_of(access_change_i[access.access][c]);
    end
    for (int i = 0; i < EntryTests; i++) begin
      difference_t difference;
      difference = test_i[i].difference;
      result.own[i] = access.valid && test_i[i].accesses[access.access];
      result.has_a[i] = !test_i[i].has_extractor || operand_fields_i.present[test_i[i].extractor];
      result.biased[i] = difference.bias +
          (test_i[i].has_extractor ? wide_t'(operand_fields_i.numbers[test_i[i].extractor]) : '0);
    end
    return result;
  endfunction

  function automatic logic passes(input int i, input wide_t biased, input wide_t entry);
    difference_t difference;
    difference = test_i[i].difference;
    return within_limit(biased, entry, difference.width, test_limit_i[i]);
  endfunction

  operands_t prepare_q;
  operands_t decide_q;
  operands_t apply_q;  // Of an event that a time-out holds up
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    if (enable_i && streaming_i) begin
      apply_q <= decide_q;
      decide_q <= prepare_q;
    end
    if (enable_i && advance_i) begin
      logic has_key;
      has_key = accesses_q[0].valid && ((low_q | high_q) & ~key_fields_i.present) == '0;
      prepare_q <= operands_of(accesses_q[3], has_key_q[3]);
      has_key_q <= {has_key_q[2:1], has_key};
      accesses_q <= {accesses_q[2:0], access_i};
      low_q <= access_key_i[access_i.access].low;
      high_q <= access_key_i[access_i.access].high;
    end
  end

  // Apply. What the step would do to its entry was worked out in Decide.

  outlook_t outlook_q;
  value_t [Changes-1:0] values_q;

  logic store;
  logic erase;
  logic wipe;
  value_t stored;
  slot_t slot;

  assign store = (change_i & outlook_q.can_store) != '0;
  assign wipe = enable_i && wipe_i && !store;  // See fate_of
  assign erase = outlook_q.existed && !wipe_i && !store &&
      (forget_i || (change_i & outlook_q.forgets) != '0);
  assign stored = values_q[change_i[1]];
  assign lost_o = (change_i & outlook_q.would_lose) != '0;

  logic expiring;  // The step in Decide is for the timer's oldest entry
  /* verilator lint_off UNUSEDSIGNAL */
  slot_t oldest_slot;
  /* verilator lint_on UNUSEDSIGNAL */
  key_t oldest_key;
  logic has_free_slot;
  logic next_found;
  value_t next_value;
  logic next_same_key;

  assign expiring = HasTimer && is_timer_i && waiting_i;

  key_lookup #(
      .Keys(Keys)
  ) u_lookup (
      .clk_i,
      .enable_i,
      .advance_i,
      .key_i          (key),
      .streaming_i,
      .waiting_i,
      .retrying_i,
      .expiring_i     (expiring),
      .expiring_slot_i(oldest_slot),
      .expiring_key_i (oldest_key),
      .has_free_slot_o(has_free_slot),
      .next_found_o   (next_found),
      .next_value_o   (next_value),
      .next_same_key_o(next_same_key),
      .store_i        (store),
      .erase_i        (erase),
      .wipe_i         (wipe),
      .value_i        (stored),
      .key_o,
      .slot_o         (slot)
  );

  if (HasTimer) begin : g_timer
    logic runs;

    assign runs = enable_i && is_timer_i;

    timer_list #(
        .Slots(Slots)
    ) u_list (
        .clk_i,
        .wipe_i       (wipe || !runs),
        .remove_i     (runs && outlook_q.existed && (store || erase)),
        .append_i     (runs && store),
        .slot_i       (slot),
        .key_i        (key_o),
        .time_ns_i,
        .oldest_o,
        .oldest_slot_o(oldest_slot),
        .oldest_key_o (oldest_key)
    );
  end else begin : g_no_timer
    logic unused_slot;

    assign unused_slot = ^slot;
    assign {oldest_o, oldest_slot, oldest_key} = '0;
  end

  // Decide: the changes that the step may make. Prepare: the tests of the next event.

  value_t kept_value_q;  // Of the entry of the event in Decide, unless the step in Apply stores one
  per_entry_test_t own_q;
  per_entry_test_t possible_q;
  per_entry_test_t if_kept_q;
  per_entry_test_t [Changes-1:0] if_replaced_q;
  per_entry_test_t if_missing;

  always_comb for (int i = 0; i < EntryTests; i++) if_missing[i] = test_i[i].if_missing;
  assign tests_o = '{outlook: outlook_q, own: own_q, possible: possible_q, if_missing: if_missing,
                     if_kept: if_kept_q, if_replaced: if_replaced_q};

  function automatic value_t saturated(input wide_t sum);
    return sum[33] ? '0 : sum[32] ? '1 : sum[31:0];
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      /* verilator lint_off UNUSEDSIGNAL */
      operands_t deciding;
      operands_t next;
      /* verilator lint_on UNUSEDSIGNAL */
      logic acts;  // The step has a key, and may change its entry
      fate_t fate;
      logic found;
      value_t value;

      deciding = retrying_i ? apply_q : decide_q;
      next = waiting_i ? apply_q : retrying_i ? decide_q : prepare_q;
      acts = deciding.has_key && (pass_i == PassOnly || pass_i == PassChange);
      if (waiting_i) begin
        // Every lookup in a table without a key is for the one entry that a time-out can change.
        deciding.changes = {Changes{change_t'{forgets: expiring, from_zero: use_i.timeout_from_zero,
                                              amount: wide_t'(signed'(use_i.timeout_amount))}}};
        acts = !expiring || oldest_o.valid;
        deciding.has_key = acts;
      end

      fate  = fate_of(outlook_q, wipe_i, change_i, forget_i);
      found = fate.replaced || fate.kept;
      value = fate.replaced ? stored : kept_value_q;
      for (int c = 0; c < Changes; c++) begin
        change_t change;
        logic fits;
        wide_t base;
        change = deciding.changes[c];
        base = found && !change.from_zero ? wide_t'(value) : '0;
        fits = found || (has_free_slot && (change.from_zero || !fate.lossy));
        outlook_q.can_store[c] <= acts && !change.forgets && fits;
        outlook_q.would_lose[c] <= acts && !change.forgets && !fits;
        outlook_q.forgets[c] <= change.forgets;
        values_q[c] <= saturated(base + change.amount);
        // `base` comes last, so the amount is taken from the test's other side.
        for (int i = 0; i < EntryTests; i++) begin
          if_replaced_q[c][i] <= passes(i, next.biased[i] - change.amount, base);
        end
      end
      outlook_q.existed <= acts && (found || expiring);
      outlook_q.lossy <= fate.lossy;
      access_o <= '{valid: deciding.has_key, access: deciding.access};

      outlook_q.found <= next_found;
      outlook_q.same_key <= next_same_key;
      kept_value_q <= next_value;
      own_q <= next.own;
      possible_q <= next.has_key ? next.has_a : '0;
      for (int i = 0; i < EntryTests; i++) begin
        if_kept_q[i] <= passes(i, next.biased[i], wide_t'(next_value));
      end

      if (store || wipe) last_value_o <= store ? stored : '0;
    end else begin
      {outlook_q.can_store, outlook_q.would_lose, outlook_q.existed, last_value_o} <= '0;
    end
  end
endmodule
