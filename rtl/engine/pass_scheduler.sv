// Takes events from the queue to the state machine, and holds them while the key tables look up
// their keys. All stages move together, whenever the last one is empty or is popped.
//
//   stage     the key tables
//   Select    Put the key together, and hash it
//   Hashed    Read their banks
//   Read      Compare the keys
//   Compared  Pick the entry, and the operands of its tests and its change
//   Prepare   Make the tests. This is the state machine's first stage
//
// A table makes one access a cycle, which is all that most events need. If an event needs two of
// one table, it is sent several times, and all tables make access n in the same pass. For the
// accesses 0 and 2:
//
//   pass    Probe  Decide  Change  Change
//   access  0      2       0       2
//
// Only the pass Decide takes a branch, with the results of all tests so far. The others look like
// ticks to the state machine, and are not recorded.
module pass_scheduler
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
#(
    parameter bit HasTables = 1'b1  // Otherwise Select is the only stage
) (
    input logic clk_i,
    input logic rst_i,

    input logic     has_fields_i,  // Without it, all fields are undefined
    input sources_t sources_i,

    // The head of the event queue.
    input  logic           valid_i,
    input  matched_event_t event_i,
    input  words_t         numbers_i,
    output logic           pop_o,

    // To the key tables.
    output logic                          advance_o,
    output table_access_t [KeyTables-1:0] accesses_o,       // Of the pass that enters Select
    output fields_t                       key_fields_o,     // Of the pass in Select
    output fields_t                       operand_fields_o, // Of the pass in Compared

    // The pass in Prepare.
    output logic           valid_o,
    output matched_event_t event_o,
    output fields_t        fields_o,
    input  logic           pop_i,  // Only with valid_o
    output logic           busy_o
);
  localparam int unsigned Stages = HasTables ? 5 : 1;
  localparam int unsigned Compared = HasTables ? 3 : 0;

  typedef logic [Accesses-1:0] per_access_t;

  function automatic access_t lowest(input per_access_t set);
    access_t first;
    first = '0;
    for (int a = Accesses - 1; a >= 0; a--) if (set[a]) first = access_t'(a);
    return first;
  endfunction

  // The passes of the event at the head of the queue.

  logic in_passes;
  logic changing_q;     // Its pass Decide has been sent
  per_access_t sent_q;  // The accesses that have had their pass, before Decide or after it
  per_access_t left;    // Those that have not
  logic is_last;        // Of those, only one is left
  pass_e pass;

  assign in_passes = HasTables && event_i.demand.in_passes;
  assign advance_o = !valid_o || pop_i;
  assign pop_o = valid_i && advance_o && (!in_passes || (changing_q && is_last));

  always_comb begin
    left = '0;
    for (int t = 0; t < KeyTables; t++) left |= event_i.demand.accesses[t];
    left &= ~sent_q;
    is_last = (left & (left - 1'b1)) == '0;
    pass = !in_passes ? PassOnly : changing_q ? PassChange : is_last ? PassDecide : PassProbe;

    for (int t = 0; t < KeyTables; t++) begin
      accesses_o[t].access = lowest(in_passes ? left : event_i.demand.accesses[t]);
      accesses_o[t].valid = event_i.demand.accesses[t][accesses_o[t].access];
    end
  end

  always_ff @(posedge clk_i) begin
    if (valid_i && advance_o && in_passes) begin
      sent_q <= is_last ? '0 : sent_q | (per_access_t'(1) << lowest(left));
      if (is_last) changing_q <= !changing_q;
    end
    if (rst_i) {sent_q, changing_q} <= '0;

    // An event stays at the head until all its passes are sent.
    assert (rst_i || (valid_i && in_passes) || (sent_q == '0 && !changing_q));
    assert (rst_i || !pop_i || valid_o);
  end

  function automatic matched_event_t as_pass();
    matched_event_t result;
    result = event_i;
    if (pass == PassProbe || pass == PassChange) begin
      result.evt.kind = KindTick;
      result.match = '0;
      result.needs_bubble = 1'b0;
    end
    result.match.pass = pass;
    result.match.access = lowest(left);
    return result;
  endfunction

  // The stages.

  fields_t fields;
  logic [Stages-1:0] valid_q;

  field_select u_select (
      .enable_i (has_fields_i && valid_i),
      .sources_i,
      .kind_i   (event_i.evt.kind),
      .hits_i   (event_i.evt.detail[Extractors-1:0]),
      .matches_i(event_i.match.expressions),
      .numbers_i,
      .fields_o (fields)
  );

  for (genvar i = 0; i < Stages; i++) begin : g_stage
    matched_event_t event_q;
    fields_t fields_q;

    if (i == 0) begin : g_first
      always_ff @(posedge clk_i) begin
        if (advance_o && valid_i) event_q <= as_pass();
        if (advance_o && valid_i && has_fields_i) fields_q <= fields;
      end
    end else begin : g_later
      always_ff @(posedge clk_i) begin
        if (advance_o && valid_q[i-1]) event_q <= g_stage[i-1].event_q;
        if (advance_o && valid_q[i-1] && has_fields_i) fields_q <= g_stage[i-1].fields_q;
      end
    end
  end

  assign key_fields_o = g_stage[0].fields_q;
  assign operand_fields_o = g_stage[Compared].fields_q;
  assign valid_o = valid_q[Stages-1];
  assign event_o = g_stage[Stages-1].event_q;
  assign fields_o = g_stage[Stages-1].fields_q;
  assign busy_o = valid_q != '0;

  always_ff @(posedge clk_i) begin
    if (advance_o) valid_q <= Stages'({valid_q, valid_i});
    if (rst_i) valid_q <= '0;
  end
endmodule
