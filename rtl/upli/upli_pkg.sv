// Types inside the UPLI tap.
package upli_pkg;
  import engine_pkg::*, upli_spec_pkg::*;

  // What one direction can have in a cycle: a beat on each of its two channels, and a credit
  // return from each port for the two channels that go the other way.
  localparam int unsigned BeatSlots = 2;
  localparam int unsigned Slots = BeatSlots + 2 * Ports;
  typedef logic [Slots-1:0] slots_t;

  typedef struct packed {
    logic [47:0] cycle;
    wires_t wires;
    signals_t known;
    signals_t unknown;
  } sample_t;

  typedef struct packed {
    time_t time_ns;
    loss_t loss;  // If there is any, the entry is a gap and its sample means nothing
    sample_t sample;
  } queued_t;

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic slots_t valid_slots(input logic dir, input wires_t wires);
    if (!dir) begin
      return {wires.write_response_credit_vld, wires.read_response_credit_vld,
              wires.orig_data_vld, wires.request_vld};
    end
    return {wires.orig_data_credit_vld, wires.request_credit_vld,
            wires.write_response_vld, wires.read_response_vld};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */
endpackage
