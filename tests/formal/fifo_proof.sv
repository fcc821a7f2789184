// sync_fifo neither loses, repeats nor reorders: for any n, the n-th word out is the n-th word in,
// and a word that is held shows within two cycles. Every queue in the core domain has one of these.
module fifo_proof (
    input  logic       clk,
    input  logic       rst,
    input  logic       push,
    input  logic [3:0] data,
    input  logic       pop,
    input  logic [3:0] any_number,
    output logic       assumed,
    output logic       holds,
    output logic [1:0] covers
);
  localparam int unsigned Depth = 8;

  logic valid, pointers_hold, in_flight;
  logic [3:0] out, level, pushes_q, pops_q, watched_q, watched_data_q;
  logic [2:0] head;
  logic started_q = 1'b0, was_held_q;

  sync_fifo #(.Width(4), .Depth(Depth)) dut (
      .clk_i(clk), .rst_i(rst), .push_i(push), .data_i(data),
      .valid_o(valid), .data_o(out), .pop_i(pop), .level_o(level));
  fifo_rules #(.Depth(Depth)) u_rules (
      .write_i(dut.write_q), .read_i(dut.read_q), .valid_i(valid), .stored_i(dut.ram_has_word_q),
      .level_i(level), .head_o(head), .holds_o(pointers_hold));

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    pushes_q <= rst ? '0 : pushes_q + push;
    pops_q <= rst ? '0 : pops_q + pop;
    was_held_q <= !rst && level > 4'(pop);
    if (rst) watched_q <= any_number;
    if (push && pushes_q == watched_q) watched_data_q <= data;
  end

  assign in_flight = 4'(watched_q - pops_q) < level;
  assign assumed = (started_q || rst) && (!push || level < Depth) && (!pop || valid);
  assign holds = !started_q || (
      level == 4'(pushes_q - pops_q) &&
      (!valid || pops_q != watched_q || out == watched_data_q) &&
      (!was_held_q || valid) &&
      pointers_hold && head == pops_q[2:0] &&
      (!in_flight || dut.u_ram.memory_q[watched_q[2:0]] == watched_data_q));
  assign covers = !started_q ? '0 :
      {level == Depth, push && pop && pops_q == watched_q && pops_q > 8};
endmodule
