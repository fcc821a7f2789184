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

  logic head_valid, moves, second_q, is_change, has_second;
  step_t head;
  logic [$clog2(Depth):0] queued;

  assign moves = head_valid && (!valid_o || pop_i);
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

  always_ff @(posedge clk_i) begin
    if (moves) begin
      candidate_t candidate;
      if (is_change) begin
        candidate = '0;
        candidate.body = 1;
        candidate.size = 2;
        candidate.verdict.kept = 1;
        candidate.verdict.what = '{time_ns: head.verdict.what.time_ns, kind: KindOutput, length: 1,
                                   ext: head.verdict.what.ext, detail: MaxComparators'(head.change),
                                   default: '0};
      end else begin
        candidate.verdict = head.verdict;
        candidate.packet = is_packet(head.verdict.what.kind);
        candidate.codes = codes_i && candidate.packet;
        candidate.body = body_granules(head.verdict.kept, candidate.codes);
        candidate.size = candidate.body + 1'b1;
      end
      candidate_o <= candidate;
      second_q <= has_second;
    end
    ready_o <= 32'(queued) < Depth - StepsInFlight;
    valid_o <= !rst_i && (head_valid || (valid_o && !pop_i));
    if (rst_i) second_q <= 1'b0;
  end
endmodule
