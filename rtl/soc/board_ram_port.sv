// Shares the port to the board's memory controller between the CPU and the bulk endpoint. The CPU
// waits until the endpoint's reads are answered, so no answer needs a tag.
module board_ram_port
  import soc_bus_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic           cpu_start_i,
    input  logic    [ 3:0] cpu_strobes_i,
    input  logic    [28:0] cpu_word_i,
    input  logic    [31:0] cpu_data_i,
    output answer_t        cpu_answer_o,

    input  logic        bulk_read_i,
    input  logic [28:0] bulk_word_i,
    output logic        bulk_taken_o,
    output logic        bulk_done_o,

    // Each access that is taken is answered, in order.
    output logic        valid_o,
    input  logic        ready_i,
    output logic [28:0] word_o,
    output logic [ 3:0] strobes_o,
    output logic [31:0] data_o,
    input  logic        done_i,
    input  logic [31:0] data_i
);
  logic [28:0] cpu_word_q;
  logic [3:0] cpu_strobes_q;
  logic [7:0] open_q;
  logic cpu_waits_q, cpu_open_q, cpu_turn;

  assign cpu_turn = cpu_waits_q || cpu_open_q;
  assign valid_o = cpu_turn ? cpu_waits_q && open_q == '0 : bulk_read_i;
  assign word_o = cpu_turn ? cpu_word_q : bulk_word_i;
  assign strobes_o = cpu_turn ? cpu_strobes_q : '0;
  assign bulk_taken_o = ready_i && !cpu_turn;
  assign bulk_done_o = done_i && !cpu_open_q && open_q != '0;

  always_ff @(posedge clk_i) begin
    cpu_answer_o <= '{done: done_i && cpu_open_q, data: data_i};
    open_q <= open_q + 8'(bulk_read_i && bulk_taken_o) - 8'(bulk_done_o);
    if (done_i) cpu_open_q <= 1'b0;
    if (cpu_turn && valid_o && ready_i) {cpu_waits_q, cpu_open_q} <= 2'b01;
    if (cpu_start_i) begin
      cpu_waits_q <= 1'b1;
      cpu_word_q <= cpu_word_i;
      cpu_strobes_q <= cpu_strobes_i;
      data_o <= cpu_data_i;
    end
    if (rst_i) {cpu_waits_q, cpu_open_q, open_q} <= '0;
  end
endmodule
