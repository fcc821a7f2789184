// Shares the port to the board's memory controller between the CPU and the bulk endpoint.
//
// The endpoint may have many reads outstanding. When the CPU asks, the endpoint may start no more,
// and the CPU's access goes out once they are all answered. So the two never have accesses
// outstanding together, and an answer needs no tag to say whose it is.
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
    output logic        bulk_taken_o,  // The read is accepted
    output logic        bulk_done_o,   // data_i is the answer to the oldest read

    // Each access that is accepted gets a done_i, in order. The address counts 32-bit words.
    output logic        valid_o,
    input  logic        ready_i,
    output logic [28:0] word_o,
    output logic [ 3:0] strobes_o,
    output logic [31:0] data_o,
    input  logic        done_i,
    input  logic [31:0] data_i
);
  typedef enum logic [1:0] {
    BulkTurn,    // The endpoint has the port
    CpuWaiting,  // The CPU's access waits for the endpoint's answers, and then for ready_i
    CpuPending   // It has been accepted, and waits for its answer
  } state_e;

  state_e state_q;
  logic [28:0] cpu_word_q;
  logic [3:0] cpu_strobes_q;
  logic [7:0] bulk_reads_q;  // Accepted, and not answered yet

  assign valid_o = state_q == BulkTurn ? bulk_read_i : state_q == CpuWaiting && bulk_reads_q == '0;
  assign word_o = state_q == BulkTurn ? bulk_word_i : cpu_word_q;
  assign strobes_o = state_q == BulkTurn ? '0 : cpu_strobes_q;
  assign bulk_taken_o = ready_i && state_q == BulkTurn;
  assign bulk_done_o = done_i && state_q != CpuPending && bulk_reads_q != '0;

  always_ff @(posedge clk_i) begin
    assert (rst_i || !cpu_start_i || state_q == BulkTurn);
    assert (rst_i || state_q != CpuPending || bulk_reads_q == '0);

    cpu_answer_o <= '{done: done_i && state_q == CpuPending, data: data_i};
    bulk_reads_q <= bulk_reads_q + 8'(bulk_read_i && bulk_taken_o) - 8'(bulk_done_o);
    if (state_q == CpuWaiting && valid_o && ready_i) state_q <= CpuPending;
    if (state_q == CpuPending && done_i) state_q <= BulkTurn;
    if (cpu_start_i) begin
      state_q <= CpuWaiting;
      cpu_word_q <= cpu_word_i;
      cpu_strobes_q <= cpu_strobes_i;
      data_o <= cpu_data_i;
    end
    if (rst_i) begin
      state_q <= BulkTurn;
      bulk_reads_q <= '0;
    end
  end
endmodule
