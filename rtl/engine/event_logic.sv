// Evaluates the trigger's expressions on each event, like a PLA with one more level. Its inputs are
// the comparators' results and the event's flags.
//
// - A gate is an AND of inputs, each of them plain or negated.
// - A term is an AND of inputs and gates, each of them plain or negated. A negated gate is an OR.
// - An expression is an OR of terms. The registers call it an event, as trigger files do.
//
//   cycle  stage        works out
//   0      Gates        The gates, and the part of each term that depends on the inputs
//   1      Terms        The terms
//   2      Expressions  The expressions, each limited to the kinds of event that it applies to
//   3                   valid_o is high
module event_logic
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Gates = MaxGates,
    parameter int unsigned Terms = MaxTerms,
    parameter int unsigned Events = MaxEvents
) (
    input logic clk_i,
    input logic rst_i,

    input logic [Gates-1:0] gates_used_i,  // The other gates are false
    input logic [Terms-1:0] terms_used_i,  // The other terms are false
    /* verilator lint_off UNUSEDSIGNAL */
    input match_write_t     write_i,       // Only for the truth tables
    /* verilator lint_on UNUSEDSIGNAL */

    input logic                      valid_i,
    input event_t                    event_i,
    input logic [MaxComparators-1:0] results_i,  // Of its comparators

    output logic                 valid_o,
    output event_t               event_o,
    output logic [MaxEvents-1:0] matches_o,
    output logic                 busy_o
);
  // Gates.

  event_flags_t flags;
  match_inputs_t inputs;
  logic [Gates-1:0] gates;
  logic [Terms-1:0] partial_terms;

  assign flags = '{ext: event_i.ext, errors: event_i.errors,
                   kinds: $bits(flags.kinds)'(1 << event_i.kind),
                   dirs: 2'(has_direction(event_i.kind)) << event_i.dir};
  assign inputs = '{flags: flags, comparators: results_i};

  and_plane #(
      .Inputs($bits(inputs)),
      .Ands  (Gates)
  ) u_gates (
      .clk_i,
      .write_i (write_i.gate_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Gates'(write_i.entry)),
      .valid_i,
      .inputs_i(inputs),
      .ands_o  (gates)
  );

  and_plane #(
      .Inputs($bits(inputs)),
      .Ands  (Terms)
  ) u_term_inputs (
      .clk_i,
      .write_i (write_i.term_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Terms'(write_i.entry)),
      .valid_i,
      .inputs_i(inputs),
      .ands_o  (partial_terms)
  );

  // Terms.

  logic gates_valid_q;
  event_t gates_event_q;
  logic [Gates-1:0] gates_q;
  logic [Terms-1:0] partial_terms_q;
  logic [Terms-1:0] terms_by_gates;  // The part of each term that depends on the gates

  and_plane #(
      .Inputs(Gates),
      .Ands  (Terms)
  ) u_term_gates (
      .clk_i,
      .write_i (write_i.term_gate_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Terms'(write_i.entry)),
      .valid_i (gates_valid_q),
      .inputs_i(gates_q),
      .ands_o  (terms_by_gates)
  );

  // Expressions. An OR of terms is the inverse of an AND of negated terms.

  logic terms_valid_q;
  event_t terms_event_q;
  logic [Terms-1:0] terms_q;
  logic [Events-1:0] no_term_true;
  logic [Events-1:0] kind_allowed;

  and_plane #(
      .Inputs(Terms),
      .Ands  (Events)
  ) u_events (
      .clk_i,
      .write_i (write_i.event_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Events'(write_i.entry)),
      .valid_i (terms_valid_q),
      .inputs_i(terms_q),
      .ands_o  (no_term_true)
  );

  and_plane #(
      .Inputs($bits(kind_e)),
      .Ands  (Events)
  ) u_kinds (
      .clk_i,
      .write_i (write_i.kind_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Events'(write_i.entry)),
      .valid_i (terms_valid_q),
      .inputs_i(terms_event_q.kind),
      .ands_o  (kind_allowed)
  );

  always_ff @(posedge clk_i) begin
    if (terms_valid_q) begin
      event_o <= terms_event_q;
      // If no term is true, nothing matches, whatever the tables hold.
      matches_o <= terms_q == '0 ? '0 : MaxEvents'(Events'(kind_allowed & ~no_term_true));
    end
    if (gates_valid_q) begin
      terms_event_q <= gates_event_q;
      terms_q <= partial_terms_q & terms_by_gates & terms_used_i;
    end
    if (valid_i) begin
      gates_event_q <= event_i;
      gates_q <= gates & gates_used_i;
      partial_terms_q <= partial_terms;

      // Of the kinds that can match an expression, only packets have true comparators.
      assert (rst_i || is_packet(event_i.kind) || !MatchableKinds[5'(event_i.kind)] ||
              results_i == '0);
    end
    valid_o <= !rst_i && terms_valid_q;
    terms_valid_q <= !rst_i && gates_valid_q;
    gates_valid_q <= !rst_i && valid_i;
  end

  assign busy_o = valid_i || gates_valid_q || terms_valid_q || valid_o;
endmodule
