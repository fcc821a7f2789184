// Combines comparisons and flags into the programmed events: gates, then terms, then their OR.
module event_logic
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Gates  = MaxGates,
    parameter int unsigned Terms  = MaxTerms,
    parameter int unsigned Events = MaxEvents
) (
    input logic clk_i,
    input logic rst_i,

    input logic         [              31:0] gates_used_i,
    input logic         [              31:0] terms_used_i,
    input logic [Gates-1:0][MaxComparators-1:0] gate_comparators_set_i,
    input logic [Gates-1:0][MaxComparators-1:0] gate_comparators_clear_i,
    input event_flags_t [Gates-1:0] gate_flags_set_i,
    input event_flags_t [Gates-1:0] gate_flags_clear_i,
    input logic [Terms-1:0][MaxComparators-1:0] term_comparators_set_i,
    input logic [Terms-1:0][MaxComparators-1:0] term_comparators_clear_i,
    input event_flags_t [Terms-1:0] term_flags_set_i,
    input event_flags_t [Terms-1:0] term_flags_clear_i,
    input logic [Terms-1:0][MaxGates-1:0] term_gates_set_i,
    input logic [Terms-1:0][MaxGates-1:0] term_gates_clear_i,
    input logic [Events-1:0][MaxTerms-1:0] event_terms_i,
    input logic [Events-1:0][FlagKinds-1:0] event_kinds_i,

    input logic   valid_i,
    input event_t event_i,
    input words_t words_i,

    output logic                   valid_o,
    output event_t                 event_o,
    output words_t                 words_o,
    output logic   [MaxEvents-1:0] matches_o,
    output logic                   busy_o
);
  // Each function reads only a part of an event.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic event_flags_t flags_of(input event_t what);
    return '{ext: what.ext, errors: what.errors, dirs: 2'(has_direction(what.kind)) << what.dir,
             kinds: FlagKinds'(1 << what.kind)};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic all_hold(input logic [31:0] value, set, clear);
    return ((set & ~value) | (clear & value)) == '0;
  endfunction

  function automatic logic [MaxGates-1:0] gates_of(input event_t what);
    logic [MaxGates-1:0] result;
    logic [31:0] flags;
    result = '0;
    flags  = 32'(flags_of(what));
    for (int i = 0; i < Gates; i++) begin
      if (gates_used_i[i]) begin
        result[i] = all_hold(what.detail, gate_comparators_set_i[i], gate_comparators_clear_i[i]) &&
            all_hold(flags, 32'(gate_flags_set_i[i]), 32'(gate_flags_clear_i[i]));
      end
    end
    return result;
  endfunction

  function automatic logic [MaxTerms-1:0] terms_of(input event_t what,
                                                   input logic [MaxGates-1:0] gates);
    logic [MaxTerms-1:0] result;
    logic [31:0] flags;
    result = '0;
    flags  = 32'(flags_of(what));
    for (int i = 0; i < Terms; i++) begin
      if (terms_used_i[i]) begin
        result[i] = all_hold(what.detail, term_comparators_set_i[i], term_comparators_clear_i[i]) &&
            all_hold(flags, 32'(term_flags_set_i[i]), 32'(term_flags_clear_i[i])) &&
            all_hold(32'(gates), 32'(term_gates_set_i[i]), 32'(term_gates_clear_i[i]));
      end
    end
    return result;
  endfunction

  function automatic logic [MaxEvents-1:0] events_of(input kind_e kind,
                                                     input logic [MaxTerms-1:0] terms);
    logic [MaxEvents-1:0] result;
    result = '0;
    for (int i = 0; i < Events; i++) begin
      result[i] = (terms & event_terms_i[i]) != '0 &&
          (FlagKinds'(1 << kind) & event_kinds_i[i]) != '0;
    end
    return result;
  endfunction

  logic gated_valid_q, termed_valid_q;
  event_t gated_q, termed_q;
  words_t gated_words_q, termed_words_q;
  logic [MaxGates-1:0] gates_q;
  logic [MaxTerms-1:0] terms_q;

  always_ff @(posedge clk_i) begin
    if (termed_valid_q) begin
      event_o   <= termed_q;
      words_o   <= termed_words_q;
      matches_o <= '0;
      if (terms_q != '0) matches_o <= events_of(termed_q.kind, terms_q);
    end
    if (gated_valid_q) begin
      termed_q <= gated_q;
      termed_words_q <= gated_words_q;
      terms_q  <= '0;
      if (terms_used_i != '0) terms_q <= terms_of(gated_q, gates_q);
    end
    if (valid_i) begin
      gated_q <= event_i;
      gated_words_q <= words_i;
      gates_q <= '0;
      if (gates_used_i != '0) gates_q <= gates_of(event_i);
    end
    valid_o <= !rst_i && termed_valid_q;
    termed_valid_q <= !rst_i && gated_valid_q;
    gated_valid_q <= !rst_i && valid_i;
  end

  assign busy_o = valid_i || gated_valid_q || termed_valid_q || valid_o;
endmodule
