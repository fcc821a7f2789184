// The types that the parts of the sequencer share.
//
// A step is what the sequencer does for one event or one time-out. docs/internals/engine.md
// explains steps and quick time-outs.
package sequencer_pkg;
  import hw_pkg::*, engine_pkg::*;

  // A branch can ask for tests on the remembered values, and then tests on the counters.
  localparam int unsigned Tests = Extractors + CounterTests;

  typedef logic [$clog2(MaxStates)-1:0] state_number_t;
  typedef logic [$clog2(Extractors)-1:0] extractor_number_t;

  // A row of the branches' tables, {state, branch}, or of the time-outs' tables, {state, timer}.
  typedef logic [$clog2(MaxStateBranches)-1:0] table_row_t;

  // The counters are stored with two added, so that a test can look two increments ahead.
  typedef logic [Counters-1:0][32:0] counters_plus_two_t;

  typedef sequencer_extractor_source_t [Extractors-1:0] sources_t;

  // The fields that the extractors took from an event.
  typedef struct packed {
    logic [Extractors-1:0] present;
    words_t numbers;
  } fields_t;

  // Whether the event in Decide would complete a sliding window, for each thing that the step in
  // Apply can do to that window.
  typedef struct packed {
    logic if_kept;     // It leaves the window alone
    logic if_counted;  // It adds its event
    logic if_first;    // It starts the window anew with its event
  } completes_t;

  // Key tables.

  typedef logic [63:0] key_t;
  typedef logic [31:0] value_t;  // What an entry holds
  typedef logic [$bits(value_t)+1:0] wide_t;  // Holds a sum or a difference of two values
  typedef logic [$clog2(Accesses)-1:0] access_t;
  typedef logic [KeyTables-1:0][Accesses-1:0] access_set_t;

  // The accesses that an event needs, whichever state it meets.
  typedef struct packed {
    logic in_passes;  // One cycle is not enough for them
    access_set_t accesses;
  } demand_t;

  // The access that a table makes in one pass.
  typedef struct packed {
    logic valid;
    access_t access;
  } table_access_t;

  // Most events go through the state machine once. pass_scheduler explains the others.
  typedef enum logic [1:0] {
    PassOnly,    // Tests entries, takes the step, and changes entries
    PassProbe,   // Only tests entries
    PassDecide,  // Tests entries, and takes the step
    PassChange   // Only changes entries
  } pass_e;

  // What a table knows of the step in Apply and of the event in Decide, before that step is known.
  typedef struct packed {
    // For each of the step's two possible changes.
    logic [Changes-1:0] can_store;
    logic [Changes-1:0] would_lose;  // Its entry would find no room
    logic [Changes-1:0] forgets;     // In place of storing anything
    logic existed;   // The step has an entry that it could forget
    logic lossy;     // An entry was lost since the last wipe
    logic found;     // The event's entry exists, unless the step changes that
    logic same_key;  // The step and the event have the same key
  } outlook_t;

  // The entry of the event in Decide, as the step in Apply leaves it.
  typedef struct packed {
    logic replaced;  // The step stores it
    logic kept;      // It exists, and the step does not remove it
    logic lossy;     // If it is missing, it may be a lost one
  } fate_t;

  // A table's tests of the event in Decide, for each value that its entry may have.
  typedef logic [EntryTests-1:0] per_entry_test_t;
  typedef struct packed {
    outlook_t outlook;
    per_entry_test_t own;       // This pass is to make the test
    per_entry_test_t possible;  // The event has the key, and the test's field
    per_entry_test_t if_missing;
    per_entry_test_t if_kept;
    per_entry_test_t [Changes-1:0] if_replaced;
  } prepared_tests_t;

  // The results of the entry tests. A test whose entry may have been lost is in neither set.
  typedef struct packed {
    logic [TableTests-1:0] passed;
    logic [TableTests-1:0] failed;
  } entry_results_t;

  // The oldest entry of a keyed timer. It may be a few cycles out of date.
  typedef struct packed {
    logic  valid;
    time_t started_ns;
  } oldest_t;

  // What the next-state logic needs to know of an event.
  typedef struct packed {
    logic restart;  // It matches `restart on`, and so takes no branch
    logic button_trigger;  // It is the button, and that fires the trigger in every state
    pass_e pass;
    access_t access;  // That all tables make in this pass, unless it is PassOnly
    logic [MaxEvents-1:0] expressions;  // Those that it matches
  } match_t;

  // An event, with the results of the rules that apply in every state.
  typedef struct packed {
    logic needs_bubble;  // An empty cycle must follow it. trigger_values says why
    logic drop;
    length_t kept_bytes;
    match_t match;
    demand_t demand;
    event_t evt;
  } matched_event_t;

  // What a step does to the values, counters and timers. Of each pair, the first is done first.
  typedef struct packed {
    logic enters;                             // A state, perhaps the same one
    table_actions_t tables;
    logic forget;                             // All values
    logic [Values-1:0] remember;
    logic [Counters-1:0] clear;
    logic [Counters-1:0] count;
    logic [Timers-1:0] stop;
    logic [Timers-1:0] start;
    extractor_number_t [Values-1:0] sources;  // Where each value in `remember` comes from
  } effect_t;

  // The state register. It also holds where the state's quick time-out leads, since there is no
  // time to look that up first.
  typedef struct packed {
    state_number_t number;
    state_number_t quick_target;
    logic quick_restarts;
  } state_t;

  // A step, as the next-state logic chooses it.
  typedef struct packed {
    logic takes_branch;  // A branch acts, and does not just count towards its `N times`
    logic disarms;       // A lost entry may have made it the wrong step
    table_row_t row;     // Of that branch, or of the time-out
    state_t state;       // The state after the step
    effect_t effect;
  } transition_t;

  // Whether a comparison with this outcome satisfies a relation.
  function automatic logic satisfies(input logic less, input logic equal,
                                     input relation_t relation);
    return less ? relation.less : equal ? relation.equal : relation.greater;
  endfunction

  // Only a table without a key is wiped and changed in one step, and its change replaces its entry.
  function automatic fate_t fate_of(input outlook_t outlook, input logic wipe,
                                    input logic [Changes-1:0] change, input logic forget);
    logic erased;
    erased = outlook.same_key && outlook.existed && (forget || (change & outlook.forgets) != '0);
    return '{replaced: outlook.same_key && (change & outlook.can_store) != '0,
             kept: outlook.found && !wipe && !erased,
             lossy: (change & outlook.would_lose) != '0 || (outlook.lossy && !wipe)};
  endfunction

  // The test that a `difference` register describes. `biased` is A with the bias added.
  function automatic logic within_limit(input wide_t biased, input wide_t b,
                                        input logic [5:0] width, input wide_t limit);
    return ((biased - b) & ~({$bits(wide_t){1'b1}} << width)) <= limit;
  endfunction
endpackage
