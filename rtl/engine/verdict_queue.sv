// Holds the sequencer's steps, and offers them to admission as candidates for records. A step makes
// one candidate for its event, and then one for its change of the outputs. Either may be missing.
//
//   FIFO of steps -> work out the sizes -> skid buffer of two candidates -> admission
//
// pop_i comes too late in its cycle to reach the FIFO, which is why there is a skid buffer.
module verdict_queue
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Largest = MaxRecord  // The largest record, in granules
) (
    input logic clk_i,
    input logic rst_i,
    input logic record_sideband_i,

    // StepsInFlight more may come after ready_o falls.
    input  logic  valid_i,
    input  step_t step_i,
    output logic  ready_o,

    output logic       valid_o,
    output candidate_t candidate_o,
    output event_t     event_o,
    input  logic       pop_i  // Only with valid_o
);
  localparam int unsigned StepsInFlight = 6;
  localparam int unsigned Depth = 16;

  logic head_valid;
  step_t head;
  logic [$clog2(Depth):0] level;
  logic event_sent_q;    // The head's event has gone ahead, and its change is still to come
  logic is_change;       // The next candidate is the head's change
  logic change_follows;  // It is the head's event, and the head has a change too
  logic skid_valid_q;
  logic loading;         // The next candidate enters the skid buffer

  assign is_change = event_sent_q || !head.has_event;
  assign change_follows = head.has_change && !is_change;
  assign loading = head_valid && !skid_valid_q;

  sync_fifo #(
      .Width($bits(step_t)),
      .Depth(Depth)
  ) u_steps (
      .clk_i,
      .rst_i,
      .push_i (valid_i),
      .data_i (step_i),
      .valid_o(head_valid),
      .data_o (head),
      .pop_i  (loading && !change_follows),
      .level_o(level)
  );

  // A change is recorded as a KindOutput event with a body of one byte.
  function automatic event_t next_event();
    if (!is_change) return head.evt;
    return '{kind: KindOutput, length: 1, ext: head.evt.ext, detail: MaxComparators'(head.change),
             time_ns: head.evt.time_ns, default: '0};
  endfunction

  function automatic candidate_t next_candidate();
    candidate_t candidate;
    if (is_change) begin
      candidate = '0;
      candidate.verdict.kept_bytes = 1;
      candidate.body = 1;
    end else begin
      candidate.verdict = head.verdict;
      candidate.packet = is_packet(head.evt.kind);
      candidate.with_sideband = record_sideband_i && candidate.packet;
      candidate.is_gap = head.evt.kind == KindGap;
      candidate.is_end = head.evt.kind == KindEnd;
      candidate.body = body_granules(head.verdict.kept_bytes, candidate.with_sideband);
    end
    candidate.size = candidate.body + 1'b1;
    candidate.body_and_reserve = output_pointer_t'(candidate.body) + output_pointer_t'(Largest);
    return candidate;
  endfunction

  // Candidates shift from skid_q to the output, so that admission reads them from flip-flops.
  // Events are wide and less urgent. They stay in two slots that are used in turn, so that pop_i
  // need not enable them.
  candidate_t skid_q;
  event_t even_slot_q;
  event_t odd_slot_q;
  logic write_odd_q;
  logic read_odd_q;

  assign event_o = read_odd_q ? odd_slot_q : even_slot_q;

  always_ff @(posedge clk_i) begin
    logic output_free;
    output_free = !valid_o || pop_i;
    if (skid_valid_q) begin
      if (output_free) candidate_o <= skid_q;
    end else if (head_valid) begin
      candidate_t candidate;
      candidate = next_candidate();
      if (output_free) candidate_o <= candidate;
      skid_q <= candidate;
      if (write_odd_q) odd_slot_q <= next_event();
      else even_slot_q <= next_event();
      write_odd_q <= !write_odd_q;
      event_sent_q <= change_follows;
    end
    if (pop_i) read_odd_q <= !read_odd_q;
    valid_o <= skid_valid_q || head_valid || !output_free;
    skid_valid_q <= (skid_valid_q || head_valid) && !output_free;
    ready_o <= 32'(level) < Depth - StepsInFlight;
    if (rst_i) {valid_o, skid_valid_q, event_sent_q, write_odd_q, read_odd_q} <= '0;

    // Nothing is popped or held in the skid register unless a candidate is offered.
    assert (rst_i || valid_o || !(pop_i || skid_valid_q));
    // The slots hold as many events as there are candidates.
    assert (rst_i || (write_odd_q != read_odd_q) == (valid_o && !skid_valid_q));
  end
endmodule
