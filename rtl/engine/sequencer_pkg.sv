// Types that the parts of the sequencer share.
package sequencer_pkg;
  import hw_pkg::*, engine_pkg::*;

  localparam int unsigned Tests = Extractors + CounterTests;

  typedef logic [$clog2(MaxStates)-1:0] state_number_t;
  typedef logic [$clog2(Extractors)-1:0] source_t;
  typedef logic [Counters-1:0][32:0] lookahead_t;  // Each counter plus two

  // An event, and what the rules for all states make of it.
  typedef struct packed {
    logic restarts;
    logic presses;  // It is the button, and that triggers
    logic pauses;
    logic drop;
    length_t kept;
    logic [MaxEvents-1:0] matched;
    event_t what;
  } ruled_t;

  // What a step does to the counters, timers and values.
  typedef struct packed {
    logic forget;
    logic [Values-1:0] remember;  // After forgetting
    source_t [Values-1:0] sources;
    logic [Counters-1:0] clear;
    logic [Counters-1:0] count;  // After clearing
    logic [Timers-1:0] stop;
    logic [Timers-1:0] start;  // After stopping
  } effect_t;

  // A state, with what the loop needs to know of it at once.
  typedef struct packed {
    state_number_t state;
    state_number_t quick_target;
    logic quick_restarts;
  } place_t;

  typedef struct packed {
    logic acts;  // A branch was taken, and not merely counted
    logic [$clog2(MaxStateBranches)-1:0] branch;
    place_t place;
    effect_t effect;
  } choice_t;

  // Each function reads only a part of its arguments.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic restarts(input actions_t actions, input sequencer_options_t options);
    return actions.restart || (actions.trigger && !actions.move && options.trigger_restarts);
  endfunction

  function automatic place_t place_of(input state_number_t state,
                                      input sequencer_state_uses_t uses);
    return '{state: state, quick_target: uses.quick_target, quick_restarts: uses.quick_restarts};
  endfunction

  function automatic effect_t effect_of(input actions_t actions, input sequencer_options_t options);
    effect_t effect;
    effect = '{clear: actions.clear, count: actions.count, stop: actions.stop, start: actions.start,
               default: '0};
    if (restarts(actions, options)) {effect.forget, effect.clear, effect.stop} = '1;
    if (restarts(actions, options) || actions.move) begin
      effect.clear |= options.entry_counters;
      effect.start |= options.entry_timers;
    end
    return effect;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic relates(input logic less, equal, input relation_t relation);
    return less ? relation.less : equal ? relation.equal : relation.greater;
  endfunction
endpackage
