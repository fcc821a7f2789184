// A memory that a PCIe host and the firmware use by turns, and a doorbell that says whose turn it
// is. The host writes a request and sets the doorbell. The memory then belongs to the firmware,
// until it clears the doorbell with answer_i. Writes out of turn are ignored.
//
// Only power resets the doorbell, so a request outlasts a restart of the controller.
module mailbox
  import soc_pkg::*;
(
    input logic clk_i,
    input logic power_rst_i,

    input  logic                            cpu_select_i,
    input  logic [$clog2(MailboxBytes)-3:0] cpu_word_i,
    input  logic [                     3:0] cpu_strobes_i,
    input  logic [                    31:0] cpu_data_i,
    output logic [                    31:0] cpu_data_o,
    input  logic                            answer_i,
    output logic                            doorbell_o,

    // Every address in the upper half is the doorbell. Read data comes a cycle later.
    input  logic                            host_select_i,
    input  logic                            host_write_i,
    input  logic [$clog2(MailboxBytes)-2:0] host_word_i,
    input  logic [                    31:0] host_data_i,
    output logic [                    31:0] host_data_o
);
  localparam int unsigned WordBits = $clog2(MailboxBytes) - 2;

  logic at_doorbell;  // The host addresses the doorbell
  logic shows_memory_q;  // The host reads the memory in its turn. Other reads give the doorbell
  logic doorbell_read_q;  // The doorbell at the time of that read

  assign at_doorbell = host_word_i[WordBits];
  assign host_data_o = shows_memory_q ? cpu_data_o : 32'(doorbell_read_q);

  word_memory #(
      .Words(MailboxBytes / 4)
  ) u_memory (
      .clk_i,
      .select_i (doorbell_o ? cpu_select_i : host_select_i && !at_doorbell),
      .address_i(doorbell_o ? cpu_word_i : host_word_i[WordBits-1:0]),
      .strobes_i(doorbell_o ? cpu_strobes_i : {4{host_write_i}}),
      .data_i   (doorbell_o ? cpu_data_i : host_data_i),
      .data_o   (cpu_data_o)
  );

  always_ff @(posedge clk_i) begin
    shows_memory_q <= !at_doorbell && !doorbell_o;
    doorbell_read_q <= doorbell_o;
    if (answer_i || power_rst_i) doorbell_o <= 1'b0;
    else if (host_select_i && host_write_i && at_doorbell) doorbell_o <= 1'b1;
  end
endmodule
