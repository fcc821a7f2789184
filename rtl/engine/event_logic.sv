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

    input logic [Gates-1:0] gates_used_i,
    input logic [Terms-1:0] terms_used_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input match_write_t     write_i,       // It keeps only the rows
    /* verilator lint_on UNUSEDSIGNAL */

    input logic   valid_i,
    input event_t event_i,

    output logic                   valid_o,
    output event_t                 event_o,
    output logic   [MaxEvents-1:0] matches_o,
    output logic                   busy_o
);
  logic gated_valid_q, termed_valid_q;
  event_t gated_q, termed_q;
  match_inputs_t inputs;
  logic [Gates-1:0] gates, gates_q;
  logic [Terms-1:0] by_inputs, by_inputs_q, by_gates, terms_q;
  logic [Events-1:0] termless, of_kind;
  event_flags_t flags;

  assign flags = '{ext: event_i.ext, errors: event_i.errors, kinds: FlagKinds'(1 << event_i.kind),
                   dirs: 2'(has_direction(event_i.kind)) << event_i.dir};
  assign inputs = '{flags: flags, comparators: event_i.detail};

  truth_tables #(
      .Inputs($bits(inputs)),
      .Ands  (Gates)
  ) u_gates (
      .clk_i,
      .write_i (write_i.gate_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Gates'(write_i.entry)),
      .wanted_i(valid_i),
      .inputs_i(inputs),
      .all_o   (gates)
  );

  truth_tables #(
      .Inputs($bits(inputs)),
      .Ands  (Terms)
  ) u_terms (
      .clk_i,
      .write_i (write_i.term_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Terms'(write_i.entry)),
      .wanted_i(valid_i),
      .inputs_i(inputs),
      .all_o   (by_inputs)
  );

  truth_tables #(
      .Inputs(Gates),
      .Ands  (Terms)
  ) u_term_gates (
      .clk_i,
      .write_i (write_i.term_gate_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Terms'(write_i.entry)),
      .wanted_i(gated_valid_q),
      .inputs_i(gates_q),
      .all_o   (by_gates)
  );

  truth_tables #(
      .Inputs(Terms),
      .Ands  (Events)
  ) u_events (
      .clk_i,
      .write_i (write_i.event_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Events'(write_i.entry)),
      .wanted_i(termed_valid_q),
      .inputs_i(terms_q),
      .all_o   (termless)
  );

  truth_tables #(
      .Inputs($bits(kind_e)),
      .Ands  (Events)
  ) u_kinds (
      .clk_i,
      .write_i (write_i.kind_rows),
      .row_i   (8'(write_i.index)),
      .entry_i (Events'(write_i.entry)),
      .wanted_i(termed_valid_q),
      .inputs_i(termed_q.kind),
      .all_o   (of_kind)
  );

  always_ff @(posedge clk_i) begin
    if (termed_valid_q) begin
      event_o   <= termed_q;
      matches_o <= terms_q == '0 ? '0 : MaxEvents'(Events'(of_kind & ~termless));
    end
    if (gated_valid_q) begin
      termed_q <= gated_q;
      terms_q  <= by_inputs_q & by_gates & terms_used_i;
    end
    if (valid_i) begin
      gated_q <= event_i;
      gates_q <= gates & gates_used_i;
      by_inputs_q <= by_inputs;
    end
    valid_o <= !rst_i && termed_valid_q;
    termed_valid_q <= !rst_i && gated_valid_q;
    gated_valid_q <= !rst_i && valid_i;
  end

  assign busy_o = valid_i || gated_valid_q || termed_valid_q || valid_o;
endmodule
