// Counts what each direction has carried in this run.
module traffic_counters
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    input logic    valid_i,
    input logic    dir_i,
    input kind_e   kind_i,
    input length_t length_i,
    input errors_t errors_i,

    output logic [Directions-1:0][63:0] data_packets_o,
    output logic [Directions-1:0][63:0] link_packets_o,
    output logic [Directions-1:0][63:0] bytes_o,
    output logic [Directions-1:0][63:0] errors_o
);
  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic [63:0] data_packets_q, link_packets_q, bytes_q, errors_q;

    always_ff @(posedge clk_i) begin
      if (clear_i) begin
        data_packets_q <= '0;
        link_packets_q <= '0;
        bytes_q <= '0;
        errors_q <= '0;
      end else if (valid_i && dir_i == dir) begin
        if (kind_i == KindDataPacket) data_packets_q <= data_packets_q + 1'b1;
        if (kind_i == KindLinkPacket) link_packets_q <= link_packets_q + 1'b1;
        if (is_packet(kind_i)) bytes_q <= bytes_q + 64'(length_i);
        if (errors_i != '0) errors_q <= errors_q + 1'b1;
      end
    end

    assign data_packets_o[dir] = data_packets_q;
    assign link_packets_o[dir] = link_packets_q;
    assign bytes_o[dir] = bytes_q;
    assign errors_o[dir] = errors_q;
  end
endmodule
