// Types inside the front end for UALink.
package upli_pkg;
  import engine_pkg::*, upli_spec_pkg::*;

  // The frames that one direction can have in a cycle, one bit for each. The lowest is sent first.
  //
  //                Direction 0, to the completer   Direction 1, to the originator
  //   beats[0]     request                         read response
  //   beats[1]     originator data                 write response
  //   credits[0]   credits for read responses      credits for requests
  //   credits[1]   credits for write responses     credits for originator data
  typedef struct packed {
    logic [1:0][Ports-1:0] credits;  // Each port returns its own
    logic [1:0] beats;
  } slots_t;

  // The front end's inputs in one cycle.
  typedef struct packed {
    logic [47:0] cycle;
    wires_t wires;
    signals_t known;
    signals_t unknown;
  } sample_t;

  // An entry of the queue. If `loss` is not zero, it is a gap and its sample means nothing.
  typedef struct packed {
    time_t time_ns;
    loss_t loss;
    sample_t sample;
  } queued_t;

  // It reads only the valid bits of `wires`.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic slots_t valid_slots(input logic dir, input wires_t wires);
    if (!dir) begin
      return '{credits: {wires.write_response_credit_vld, wires.read_response_credit_vld},
               beats: {wires.orig_data_vld, wires.request_vld}};
    end
    return '{credits: {wires.orig_data_credit_vld, wires.request_credit_vld},
             beats: {wires.write_response_vld, wires.read_response_vld}};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */
endpackage
