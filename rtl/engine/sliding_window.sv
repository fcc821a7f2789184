// Implements `N times X within T`: says whether the event in Decide, if it is an X, comes at most T
// after the first of the N - 1 before it. The stages are those of the state_machine.
//
// The times of the earlier events are in a delay line of length N - 1, which shifts with each event
// that is counted. Its last three places are registers, and the rest is a ring in block RAM.
//
//   applied_ns_i -> ring -> taps_q[2] -> taps_q[1] -> taps_q[0], the oldest
//
// A line that is shorter than four is entered at the tap that gives it its length.
//
// As in trigger_counters, the answer is ready for each thing that the step in Apply can do.
module sliding_window
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,

    input logic enable_i,  // Without it, completes_o is undefined
    input logic [47:0] length_ns_i,  // T
    input logic [$clog2(WindowEvents)-1:0] earlier_events_i,  // N - 1

    // The step in Apply.
    input logic  clear_i,  // Forgets the earlier events
    input logic  count_i,  // Then adds its own
    input time_t applied_ns_i,

    input time_t event_ns_i,       // Of the event in Decide. No time-out is ever counted
    input time_t next_event_ns_i,  // Of the event that is in Decide in the next cycle

    output completes_t completes_o
);
  localparam int unsigned Taps = 3;

  typedef logic [$clog2(WindowEvents)-1:0] count_t;

  time_t [Taps-1:0] taps_q;
  time_t ring_out;
  count_t write_q;
  count_t missing_q;     // Events that the line still needs to be full
  logic shift;

  assign shift = enable_i && count_i;

  write_first_ram #(
      .Width($bits(time_t)),
      .Depth(WindowEvents)
  ) u_ring (
      .clk_i,
      .write_i        (shift),
      .write_address_i(write_q),
      .write_data_i   (applied_ns_i),
      .read_i         (shift),
      // The ring's output is a fourth tap, so a line of four reads what it writes.
      .read_address_i (write_q + count_t'(Taps + 1) - earlier_events_i),
      .read_data_o    (ring_out)
  );

  function automatic logic is_recent(input time_t earlier_ns);
    return next_event_ns_i - earlier_ns <= time_t'(length_ns_i);
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      time_t [Taps-1:0] taps;  // After the step in Apply
      count_t missing;
      logic needs_one;
      logic recent_if_counted;

      taps = taps_q;
      missing = clear_i ? earlier_events_i : missing_q;
      if (count_i) begin
        taps = {ring_out, taps_q[Taps-1:1]};
        for (int i = 0; i < Taps; i++) begin
          if (earlier_events_i == count_t'(i + 1)) taps[i] = applied_ns_i;
        end
        if (missing != '0) missing = missing - 1'b1;
      end
      taps_q <= taps;
      missing_q <= missing;

      needs_one = earlier_events_i == 1;
      recent_if_counted = is_recent(needs_one ? event_ns_i : taps[1]);
      completes_o.if_kept <= missing == '0 && is_recent(taps[0]);
      completes_o.if_counted <= missing <= 1 && recent_if_counted;
      completes_o.if_first <= needs_one && recent_if_counted;
    end
  end

  // Any start will do, but a simulator with four states needs one, which no X may spoil.
  initial write_q = '0;
  always @(posedge clk_i) if ((enable_i && count_i) === 1'b1) write_q <= write_q + 1'b1;
endmodule
