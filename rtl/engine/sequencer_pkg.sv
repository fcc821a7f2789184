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

  // What the next-state logic needs to know of an event.
  typedef struct packed {
    logic restart;  // It matches `restart on`, and so takes no branch
    logic button_trigger;  // It is the button, and that fires the trigger in every state
    logic [MaxEvents-1:0] expressions;  // Those that it matches
  } match_t;

  // An event, with the results of the rules that apply in every state.
  typedef struct packed {
    logic needs_bubble;  // An empty cycle must follow it. trigger_values says why
    logic drop;
    length_t kept_bytes;
    match_t match;
    event_t evt;
  } matched_event_t;

  // What a step does to the values, counters and timers. Of each pair, the first is done first.
  typedef struct packed {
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
    table_row_t row;     // Of that branch, or of the time-out
    state_t state;       // The state after the step
    effect_t effect;
  } transition_t;

  // Whether a comparison with this outcome satisfies a relation.
  function automatic logic satisfies(input logic less, input logic equal,
                                     input relation_t relation);
    return less ? relation.less : equal ? relation.equal : relation.greater;
  endfunction
endpackage
