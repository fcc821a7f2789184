// Works out which accesses of the key tables an event needs. A lookup starts long before the event
// meets its state, so it must serve every branch whose expression the event matches, in any state.
// There is no register in this module.
module access_demand
  import hw_pkg::*, sequencer_pkg::*;
(
    input logic [KeyTables-1:0]                      tables_used_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input sequencer_access_key_t [TableAccesses-1:0] access_key_i,  // The key itself is not used
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [MaxEvents-1:0]                      deferring_events_i,

    input  logic [MaxEvents-1:0] matches_i,
    output demand_t              demand_o
);
  always_comb begin
    logic [Accesses-1:0] changing;
    logic [Accesses-1:0] needed;
    {demand_o, changing, needed} = '0;
    for (int t = 0; t < KeyTables; t++) begin
      if (tables_used_i[t]) begin
        for (int a = 0; a < Accesses; a++) begin
          changing[a] = (matches_i & access_key_i[t*Accesses+a].changing_events) != '0;
        end
        // A read needs no access of its own if a change looks up the same key.
        needed = changing;
        for (int a = 0; a < Accesses; a++) begin
          if ((changing & access_key_i[t*Accesses+a].same_key) == '0) begin
            needed[a] |= (matches_i & access_key_i[t*Accesses+a].reading_events) != '0;
          end
        end
        demand_o.accesses[t] = needed;
        demand_o.in_passes |= (needed & (needed - 1'b1)) != '0;
        demand_o.in_passes |= needed != '0 && (matches_i & deferring_events_i) != '0;
      end
    end
  end
endmodule
