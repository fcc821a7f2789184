// Holds the sequencer's steps for the recorder, and offers each as one or two records to be: its
// event, then the change of the outputs.
module verdict_queue
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic codes_i,

    // StepsInFlight more may come after ready_o falls.
    input  logic  valid_i,
    input  step_t step_i,
    output logic  ready_o,

    output logic       valid_o,
    output candidate_t candidate_o,
    input  logic       pop_i
);
  localparam int unsigned StepsInFlight = 6;
  localparam int unsigned Depth = 16;

  // pop_i comes too late to reach the FIFO, so one more candidate can wait beside the output.
  logic head_valid, moves, second_q, is_change, has_second, spare_valid_q;
  step_t head;
  candidate_t offered_q, spare_q;
  logic [$clog2(Depth):0] queued;

  assign moves = head_valid && !spare_valid_q;
  assign is_change = second_q || !head.has_verdict;
  assign has_second = head.has_change && !is_change;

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
      .pop_i  (moves && !has_second),
      .level_o(queued)
  );

  function automatic candidate_t next();
    candidate_t candidate;
    if (is_change) begin
      candidate = '0;
      candidate.body = 1;
      candidate.verdict.kept = 1;
      candidate.verdict.what = '{time_ns: head.verdict.what.time_ns, kind: KindOutput, length: 1,
                                 ext: head.verdict.what.ext, detail: MaxComparators'(head.change),
                                 default: '0};
    end else begin
      candidate.verdict = head.verdict;
      candidate.packet = is_packet(head.verdict.what.kind);
      candidate.codes = codes_i && candidate.packet;
      candidate.body = body_granules(head.verdict.kept, candidate.codes);
      candidate.is_gap = head.verdict.what.kind == KindGap;
      candidate.ends = head.verdict.what.kind == KindEnd;
    end
    candidate.size = candidate.body + 1'b1;
    candidate.reserved = fill_t'(candidate.body) + fill_t'(MaxRecord);
    return candidate;
  endfunction

  // Their events stay in two places, used in turn, so that pop_i has few flip-flops to enable.
  event_t even_q, odd_q;
  logic write_odd_q, read_odd_q;

  always_comb begin
    candidate_o = offered_q;
    candidate_o.verdict.what = read_odd_q ? odd_q : even_q;
  end

  always_ff @(posedge clk_i) begin
    logic frees;
    frees = !valid_o || pop_i;
    if (spare_valid_q) begin
      if (frees) offered_q <= spare_q;
    end else if (head_valid) begin
      candidate_t candidate;
      candidate = next();
      if (frees) offered_q <= candidate;
      if (write_odd_q) odd_q <= candidate.verdict.what;
      else even_q <= candidate.verdict.what;
      write_odd_q <= !write_odd_q;
      spare_q  <= candidate;
      second_q <= has_second;
    end
    if (pop_i) read_odd_q <= !read_odd_q;
    valid_o <= spare_valid_q || head_valid || !frees;
    spare_valid_q <= (spare_valid_q || head_valid) && !frees;
    ready_o <= 32'(queued) < Depth - StepsInFlight;
    if (rst_i) {valid_o, spare_valid_q, second_q, write_odd_q, read_odd_q} <= '0;
  end
endmodule
