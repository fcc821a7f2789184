// deep_fifo's register passes on each word of its sync_fifo once, and in order.
module deep_fifo_proof (
    input  logic       clk,
    input  logic       rst,
    input  logic       push,
    input  logic [3:0] data,
    input  logic       pop,
    output logic       assumed,
    output logic       holds,
    output logic [0:0] covers
);
  logic valid, started_q = 1'b0;
  logic [3:0] out, level, taken_q, pops_q, last_taken_q;

  deep_fifo #(.Width(4), .Depth(8)) dut (
      .clk_i(clk), .rst_i(rst), .push_i(push), .data_i(data),
      .valid_o(valid), .data_o(out), .pop_i(pop), .level_o(level));

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    taken_q <= rst ? '0 : taken_q + dut.u_fifo.pop_i;
    pops_q <= rst ? '0 : pops_q + pop;
    if (dut.u_fifo.pop_i) last_taken_q <= dut.u_fifo.data_o;
  end

  assign assumed = (started_q || rst) && (!push || level < 8) && (!pop || valid);
  assign holds = !started_q || (
      4'(taken_q - pops_q) == 4'(valid) && (!valid || out == last_taken_q) &&
      (!dut.u_fifo.pop_i || dut.u_fifo.valid_o));
  assign covers = started_q && pop && dut.u_fifo.pop_i && pops_q > 1;
endmodule
